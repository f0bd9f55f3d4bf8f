# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::kubernetes' do
  # Each parameter of kubernetes::config::worker in puppetlabs-kubernetes 8.1.1, with two values of its type.
  parameters = {
    'node_name' => %w[worker-a worker-b],
    'config_file' => %w[/etc/kubernetes/a.yaml /etc/kubernetes/b.yaml],
    'kubernetes_version' => %w[1.33.1 1.34.3],
    'kubernetes_cluster_name' => %w[east west],
    'controller_address' => %w[192.0.2.1:6443 192.0.2.2:6443],
    'discovery_token_hash' => ['ab' * 32, 'cd' * 32],
    'container_runtime' => %w[docker cri_containerd],
    'discovery_token' => %w[aaaaaa.0123456789abcdef bbbbbb.0123456789abcdef],
    'tls_bootstrap_token' => %w[cccccc.0123456789abcdef dddddd.0123456789abcdef],
    'token' => [TOKEN, 'eeeeee.0123456789abcdef'],
    'discovery_file' => %w[/etc/a.conf /etc/b.conf],
    'feature_gates' => [{ 'EtcdLearnerMode' => true }, 'QOSReserved=true'],
    'cloud_provider' => %w[external openstack],
    'cloud_config' => %w[/etc/a.ini /etc/b.ini],
    'node_extra_taints' => %w[a b].map { |key| [{ 'key' => key, 'effect' => 'NoSchedule', 'operator' => 'Equal' }] },
    'kubelet_extra_arguments' => [['max-pods: "50"'], ['v: "2"']],
    'kubelet_extra_config' => [{ 'podsPerCore' => 9 }, { 'podPidsLimit' => 4096 }],
    'ignore_preflight_errors' => [['Swap'], ['NumCPU']],
    'skip_ca_verification' => [true, false],
    'cgroup_driver' => %w[cgroupfs systemd],
    'skip_phases_join' => [['preflight'], ['control-plane-prepare']]
  }
  first = parameters.transform_values(&:first)
  second = parameters.transform_values(&:last)
  of_main_class = first.transform_keys { |name| "kubernetes::#{name}" }
  of_worker_class = second.transform_keys { |name| "kubernetes::config::worker::#{name}" }
  usual = of_main_class.slice('kubernetes::token', 'kubernetes::controller_address', 'kubernetes::discovery_token_hash')
  # Not all of these values fit together, and that is not the subject here.
  unchecked = { 'kubejoin::worker::check_at_compile' => false }

  let(:stand_in) { fixture('kubernetes.pp') }
  let(:pre_condition) { stand_in }
  let(:facts) { { os: { 'hardware' => 'aarch64' }, networking: { 'hostname' => 'worker-1' } } }
  let(:data) { usual.merge('kubernetes::worker' => true) }
  let(:hiera_config) { hiera(data.to_yaml) }
  let(:request) { catalogue.resource('Kubejoin_worker[node]')[:request] }
  let(:warnings) { Array(catalogue.resource('Kubejoin_worker[node]')[:warnings]) }

  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_class('kubejoin::worker').that_requires('Class[kubernetes::service]') }
  it { is_expected.not_to contain_file('/etc/kubernetes/config.yaml') }

  it "passes on the module's defaults that count, and has the token only as Sensitive" do
    expect(request).to eq(first.slice('token', 'controller_address', 'discovery_token_hash').merge(
                            'node_name' => 'worker-1', 'kubernetes_version' => '1.32.0', 'cgroup_driver' => 'systemd',
                            'config_file' => '/etc/kubernetes/config.yaml'
                          ))
    expect(warnings).to be_empty
    plain = catalogue.resources.map { |resource| resource.to_hash.except(*resource.sensitive_parameters) }
    expect(plain.inspect).not_to include(TOKEN)
  end

  context 'with every parameter as kubernetes::NAME' do
    let(:data) { of_main_class.merge(unchecked) }

    it "passes on all but kubeadm's gates, and says so" do
      expect(request).to eq(first.except('feature_gates'))
      expect(warnings).to contain_exactly(/\Akubernetes::feature_gates .* no counterpart on a worker/)
    end
  end

  context 'with every parameter as kubernetes::config::worker::NAME' do
    let(:data) { of_worker_class.merge(unchecked) }

    it('passes on all') { expect([request, warnings]).to eq([second, []]) }
  end

  context 'with both' do
    let(:data) { of_main_class.merge(of_worker_class, unchecked) }

    it "prefers the worker class's, and joins the preflight checks" do
      expect(request).to eq(second.merge('ignore_preflight_errors' => %w[NumCPU Swap]))
    end
  end

  context "with the main class's own names" do
    let(:data) { usual.merge('kubernetes::node_label' => 'blue-1', 'kubernetes::join_discovery_file' => '/etc/a.conf') }

    it('translates them') { expect(request).to include('node_name' => 'blue-1', 'discovery_file' => '/etc/a.conf') }
  end

  context "with kubejoin's own keys" do
    let(:data) do
      usual.merge('kubernetes::kubelet_extra_config' => { 'podsPerCore' => 9 }, 'kubernetes::cloud_provider' => 'gce',
                  'kubejoin::worker::kubelet_extra_config' => { 'maxPods' => 60 },
                  'kubejoin::worker::cloud_provider' => '', 'kubejoin::worker::node_ip' => '192.0.2.10')
    end

    it 'prefers them, and warns where a whole map is replaced' do
      expect(request).to include('kubelet_extra_config' => { 'maxPods' => 60 }, 'cloud_provider' => '',
                                 'node_ip' => '192.0.2.10')
      expect(warnings).to contain_exactly(/replaces all of kubernetes::kubelet_extra_config/)
    end
  end

  context 'with the class declared in a manifest' do
    let(:pre_condition) do
      "#{stand_in} class { 'kubernetes': worker => false, token => 'unused', api_server_count => 1, " \
        "cloud_provider => 'external' }"
    end

    it "passes on its parameters, and Hiera's token in place of the placeholder" do
      expect(request).to include('cloud_provider' => 'external', 'token' => TOKEN)
    end
  end

  context 'with the class declared as a worker' do
    let(:pre_condition) { "#{stand_in} class { 'kubernetes': api_server_count => 1 }" }

    it { is_expected.to compile.and_raise_error(/would join this node too/) }
  end

  context 'on a control plane' do
    let(:data) { usual.merge('kubernetes::controller' => true) }

    it { is_expected.to compile.and_raise_error(/is for workers/) }
  end

  context 'with no data' do
    let(:data) { { 'other' => 1 } }

    it { is_expected.to compile.and_raise_error(/Check that the Hiera data reaches this node/) }
  end

  context 'without the module' do
    let(:pre_condition) { '' }

    it { is_expected.to compile.and_raise_error(/needs the module puppetlabs-kubernetes/) }
  end
end
