# frozen_string_literal: true

require 'spec_helper'

# How a node removes its pool's setting, as docs/puppet.md tells it.
describe 'kubejoin::worker' do
  page = File.read(File.expand_path('../../../docs/puppet.md', __dir__))
  knockouts = { 'strategy' => 'deep', 'knockout_prefix' => '--' }

  let(:facts) { { os: { 'hardware' => 'aarch64' } } }
  let(:rendered) do
    request = catalogue.resource('Kubejoin_worker[node]')[:request]
    PuppetX::Kubejoin.render(REQUEST.merge(request), '--files-only')['files'].map { |file| file['content'] }.join
  end

  def levels(option, merge, node, pool)
    key = "kubejoin::worker::#{option}"
    hiera({ key => node }.to_yaml, { key => pool, 'lookup_options' => { key => { 'merge' => merge } } }.to_yaml)
  end

  context "with the manual's three files" do
    let(:hiera_config) { hiera(*%w[node pool common].map { |name| page[/^# #{name}\.yaml\n(.*?)```/m, 1] }) }

    it 'removes one setting and keeps the other' do
      expect(rendered).to include('podsPerCore: 10')
      expect(rendered).not_to include('maxPods')
    end
  end

  {
    'node_labels' => { 'gone' => 'a', 'kept' => 'b' },
    'feature_gates' => { 'QOSReserved' => true, 'MemoryQoS' => true },
    'kubelet_extra_arguments' => { '--node-ip' => '192.0.2.20', '--root-dir' => '/srv/kubelet' },
    'node_extra_taints' => { 'gone' => 'NoSchedule', 'kept' => 'NoSchedule' }
  }.each do |option, pool|
    context "with a null in #{option}" do
      let(:hiera_config) { levels(option, 'hash', { pool.keys.first => nil }, pool) }

      it 'removes that key alone' do
        expect(pool.keys.map { |key| rendered.include?(key.delete_prefix('--')) }).to eq([false, true])
      end
    end
  end

  context 'with a null under the deep merge' do
    let(:hiera_config) { levels('kubelet_extra_config', 'deep', { 'maxPods' => nil }, 'maxPods' => 60) }

    it("keeps the pool's value") { expect(rendered).to include('maxPods: 60') }
  end

  [
    ['kubelet_extra_config', knockouts, { '--maxPods' => nil }, { 'maxPods' => 60 }, /"--maxPods" .* knockout/],
    ['kubelet_extra_config', 'deep', { 'maxPods' => '--' }, { 'maxPods' => 60 }, /knockout/],
    ['kubelet_extra_config', knockouts, { 'maxPods' => '--' }, { 'maxPods' => 60 }, /wrong-type/],
    ['feature_gates', knockouts, { '--QOSReserved' => true }, { 'QOSReserved' => true }, /knockout/],
    ['node_labels', knockouts, { '--a' => '' }, { 'a' => 'b' }, /knockout/],
    ['kubelet_extra_arguments', knockouts, { '--v' => nil }, { 'v' => '2' }, /knockout/],
    ['node_extra_taints', 'deep', ['--a=b:NoSchedule'], ['a=b:NoSchedule'], /knockout/]
  ].each do |option, merge, node, pool, message|
    context "with #{node} in #{option}, merged by #{merge}" do
      let(:hiera_config) { levels(option, merge, node, pool) }

      it { is_expected.to compile.and_raise_error(message) }
    end
  end
end
