# frozen_string_literal: true

require 'spec_helper'

# A site's own profile beside puppetlabs-kubernetes, with Hiera aliases in place of kubejoin::kubernetes.
describe 'profile::worker' do
  existing = { 'kubernetes::token' => TOKEN, 'kubernetes::controller_address' => '192.0.2.1:6443',
               'kubernetes::discovery_token_hash' => 'ab' * 32, 'kubernetes::container_runtime' => 'cri_containerd',
               'kubernetes::kubelet_extra_arguments' => ['max-pods: "50"'] }

  let(:facts) { { os: { 'hardware' => 'aarch64' }, networking: { 'hostname' => 'worker-1' } } }
  let(:pre_condition) { fixture('kubernetes.pp') + fixture('profile.pp') }
  let(:data) { existing }
  let(:hiera_config) { hiera(fixture('aliases.yaml'), data.to_yaml) }
  let(:request) { catalogue.resource('Kubejoin_worker[node]')[:request] }

  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_class('kubejoin::worker').that_requires('Class[kubernetes::service]') }

  it 'has the token only as Sensitive' do
    expect(request['token'].unwrap).to eq(TOKEN)
    plain = catalogue.resources.map { |resource| resource.to_hash.except(*resource.sensitive_parameters) }
    expect(plain.inspect).not_to include(TOKEN)
  end

  it "gives a request that renders, with that module's name for the node" do
    (join_file,) = PuppetX::Kubejoin.render(request.merge('kubernetes_version' => '1.34.3'), '--files-only')['files']
    expect(join_file['content']).to include('name: "worker-1"', 'max-pods', 'containerd.sock')
  end

  it { is_expected.to contain_kubejoin_worker('node').without_former_node_name }

  it('has nothing to warn of') { expect(catalogue.resource('Kubejoin_worker[node]')[:warnings]).to be_empty }

  context 'with keys that have no alias' do
    let(:data) do
      existing.merge('kubernetes::cloud_provider' => 'external',
                     'kubernetes::config::worker::kubelet_extra_config' => { 'maxPods' => 60 })
    end

    it 'names each' do
      expect(catalogue.resource('Kubejoin_worker[node]')[:warnings])
        .to contain_exactly(/\Akubernetes::cloud_provider does not reach/, /worker::kubelet_extra_config does not/)
    end
  end

  context 'with no node_name' do
    let(:pre_condition) { super().sub(/^ *node_name => .*\n/, '') }

    it { is_expected.to contain_kubejoin_worker('node').with_former_node_name('worker-1') }
  end
end
