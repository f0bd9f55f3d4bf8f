# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::check' do
  later = Puppet::Pops::Types::TypeFactory.deferred.create('lookup', ['anything'])
  mistyped = { 'kubelet_extra_config' => { 'maxPod' => 60 } }

  {
    'nothing' => {},
    'an address without a token' => { 'controller_address' => '192.0.2.1' },
    'a flag that only old releases have' => { 'kubelet_extra_arguments' => { 'network-plugin' => 'cni' } },
    'a field that only new releases have' => { 'kubelet_extra_config' => { 'failCgroupV1' => false } },
    'sizes that follow the machine' => { 'reserve' => 'tiered', 'node_ip' => '192.0.2.0/24',
                                         'kubelet_extra_config' => { 'systemReserved' => { 'memory' => '5%' } } },
    'more than most machines have' => { 'kubelet_extra_config' => { 'kubeReserved' => { 'memory' => '900Gi' } } },
    "the node's own runtime" => { 'configure_runtime' => true, 'pause_image' => 'example.com/pause:3.10' },
    'an allowed error' => mistyped.merge('allow' => ['maxPod'])
  }.each do |name, request|
    it("accepts #{name}") { is_expected.to run.with_params(request).and_return(true) }
  end

  it { is_expected.to run.with_params(mistyped).and_raise_error(StandardError, /Did you mean maxPods/) }

  it 'judges for the release that the request names' do
    request = { 'kubernetes_version' => '1.34.3', 'kubelet_extra_arguments' => { 'network-plugin' => 'cni' } }
    is_expected.to run.with_params(request).and_raise_error(StandardError, /removed-flag/)
  end

  it 'refuses a bad token without showing it' do
    expect { subject.execute(secret('token' => secret("#{TOKEN}0"))) }.to raise_error do |error|
      expect(error.message).to include('token: ')
      expect(error.message).not_to include(TOKEN)
    end
  end

  PuppetX::Kubejoin::Request::LEFT_TO_THE_NODE.each do |option|
    it "checks the rest when #{option} is Deferred" do
      request = REQUEST.merge(option => secret(later))
      expect(subject.execute(request)).to be(true)
      expect { subject.execute(request.merge(mistyped)) }.to raise_error(/maxPods/)
    end
  end

  it 'checks nothing when a Deferred value could make the request valid' do
    expect(Puppet).to receive(:info).with(/Deferred value in allow/)
    is_expected.to run.with_params(mistyped.merge('allow' => [secret(later)])).and_return(false)
  end

  it 'starts one process' do
    expect(PuppetX::Kubejoin::Capture).to receive(:run).once.and_call_original
    subject.execute(REQUEST)
  end

  context 'with no binary' do
    before { allow(PuppetX::Kubejoin::Binary).to receive(:find).and_raise(PuppetX::Kubejoin::Binary::Missing, 'none') }

    it { is_expected.to run.with_params(mistyped).and_raise_error(StandardError, /none/) }
    it { is_expected.to run.with_params(mistyped, 'if_possible' => true).and_return(false) }
  end
end
