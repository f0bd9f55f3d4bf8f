# frozen_string_literal: true

require 'spec_helper'

# The profile and the Hiera data of docs/puppetlabs-kubernetes.md, as written.
describe 'profile::worker' do
  page = File.read(File.expand_path('../../../docs/puppetlabs-kubernetes.md', __dir__))
  existing = { 'kubernetes::token' => TOKEN, 'kubernetes::controller_address' => '192.0.2.1:6443',
               'kubernetes::discovery_token_hash' => 'ab' * 32, 'kubernetes::container_runtime' => 'cri_containerd',
               'kubernetes::kubelet_extra_arguments' => ['max-pods: "50"'] }

  let(:facts) { { os: { 'hardware' => 'aarch64' }, networking: { 'hostname' => 'worker-1' } } }
  let(:stand_in) { File.read(File.expand_path('../fixtures/kubernetes.pp', __dir__)) }
  let(:pre_condition) { stand_in + page[/```puppet\n(.*?)```/m, 1] }
  let(:hiera_config) { hiera(page[/```yaml\n(.*?)```/m, 1], existing.to_yaml) }
  let(:request) { catalogue.resource('Kubejoin_worker[node]')[:request] }

  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_class('kubejoin::worker').that_requires('Class[kubernetes::service]') }

  it 'has the token only as Sensitive' do
    expect(request['token'].unwrap).to eq(TOKEN)
    plain = catalogue.resources.map { |resource| resource.to_hash.except(*resource.sensitive_parameters) }
    expect(plain.inspect).not_to include(TOKEN)
  end

  it "gives a request that renders, with that module's name for the node" do
    (join_file,) = PuppetX::Kubejoin.render(request.merge('kubernetes_version' => '1.34.3'))['files']
    expect(join_file['content']).to include('name: "worker-1"', 'max-pods', 'containerd.sock')
  end

  it { is_expected.to contain_kubejoin_worker('node').without_former_node_name }

  context 'with no node_name' do
    let(:pre_condition) { super().sub(/^ *node_name => .*\n/, '') }

    it { is_expected.to contain_kubejoin_worker('node').with_former_node_name('worker-1') }
  end
end
