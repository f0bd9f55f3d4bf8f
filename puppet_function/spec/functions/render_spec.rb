# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::render' do
  def contents(request)
    subject.execute(request)['files'].to_h { |file| [file['role'], file['content']] }
  end

  it 'gives the join file as Sensitive, and the kubelet settings as text' do
    files = contents(REQUEST.merge('kubelet_extra_config' => { 'maxPods' => 57 }))
    expect(files['join_configuration'].unwrap).to include(TOKEN)
    expect(files['kubelet_drop_in']).to include('maxPods: 57')
  end

  it 'unwraps Sensitive at any depth' do
    plain = REQUEST.merge('node_extra_taints' => [{ 'key' => 'a', 'value' => 'b', 'effect' => 'NoSchedule' }])
    taints = [secret({ 'key' => 'a', 'value' => secret('b'), 'effect' => 'NoSchedule' })]
    wrapped = secret(plain.merge('token' => secret(TOKEN), 'node_extra_taints' => taints))
    expect(contents(wrapped)['join_configuration'].unwrap).to eq(contents(plain)['join_configuration'].unwrap)
  end

  context 'with a request that needs more than files' do
    let(:request) { REQUEST.merge('fail_swap_on' => false, 'host_facts' => { 'joined' => true }) }
    let(:flags) { ['--config-dir=/etc/kubernetes/kubelet.conf.d'] }

    it { is_expected.to run.with_params(request).and_raise_error(StandardError, /files-not-enough/) }

    it 'passes if the facts show the rest in place' do
      facts = { 'joined' => true, 'kubelet_flags' => flags }
      expect(contents(request.merge('host_facts' => facts)).keys).to eq(['kubelet_drop_in'])
    end

    it 'gives the rest if that is allowed' do
      expect(subject.execute(request.merge('allow' => ['files-not-enough']))['kubelet_flags']).to eq(flags)
    end
  end

  it 'starts one process' do
    expect(PuppetX::Kubejoin::Capture).to receive(:run).once.and_call_original
    subject.execute(REQUEST)
  end

  it 'logs warnings' do
    expect(Puppet).to receive(:warning).with(/kubejoin: node_name: /)
    subject.execute(REQUEST.merge('node_name' => 'Worker'))
  end

  it 'fails with every error, and without the token' do
    request = REQUEST.merge('token' => "#{TOKEN}0", 'node_name' => 'a_b')
    expect { subject.execute(request) }.to raise_error do |error|
      expect(error.message).to include('token: ', 'node_name: ')
      expect(error.message).not_to include(TOKEN)
    end
  end

  {
    :default => /node_labels\.a: default has no JSON form/,
    /x/ => /node_labels\.a: Regexp has no JSON form/,
    Puppet::Pops::Types::TypeFactory.deferred.create('f') => /node_labels\.a: a Deferred has no value while/,
    "\xFF" => /not UTF-8/
  }.each do |value, message|
    it { is_expected.to run.with_params('node_labels' => { 'a' => value }).and_raise_error(StandardError, message) }
  end
end
