# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::worker' do
  let(:facts) { { os: { 'hardware' => 'aarch64' } } }
  let(:request) { catalogue.resource('Kubejoin_worker[node]')[:request] }

  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_kubejoin_worker('node').with(leave: false) }

  it 'has the defaults of the flags, and leaves the time limit of a join to the binary' do
    flags = catalogue.resource('Kubejoin_worker[node]')[:flags]
    expect(flags).to include('join' => true, 'restart' => true, 'refresh' => false, 'retry' => false)
    expect(flags).not_to include('join_timeout')
  end

  it 'adds no option unasked' do
    expect(request).to eq({})
  end

  it 'keeps the request out of PuppetDB' do
    expect(catalogue.resource('Kubejoin_worker[node]').sensitive_parameters).to eq([:request])
  end

  it "installs the binary for the node's architecture" do
    is_expected.to contain_file('/usr/local/bin/kubejoin')
      .with(source: 'puppet:///modules/kubejoin/bin/aarch64/kubejoin', mode: '0755')
      .that_comes_before('Kubejoin_worker[node]')
  end

  context 'with no binary packaged for the node' do
    let(:facts) { { os: { 'hardware' => 'ppc64le' } } }

    it { is_expected.to have_file_resource_count(0) }
    it { is_expected.to contain_kubejoin_worker('node').without_binary }
  end

  context 'with manage_binary off' do
    let(:params) { { manage_binary: false } }

    it { is_expected.to have_file_resource_count(0) }
  end

  context 'with a binary_source that nothing vouches for' do
    let(:params) { { binary_source: 'http://example.com/kubejoin' } }

    it { is_expected.to compile.and_raise_error(/Give binary_sha256/) }
  end

  context 'with a binary_source over https' do
    let(:params) { { binary_source: 'https://example.com/kubejoin' } }

    it { is_expected.to compile }
  end

  context 'with a cgroup driver that does not exist' do
    let(:params) { { cgroup_driver: 'systemdd' } }

    it { is_expected.to compile.and_raise_error(/cgroup_driver/) }
  end

  context 'with a mistyped field' do
    let(:params) { { kubelet_extra_config: { 'maxPod' => 60 } } }

    it { is_expected.to compile.and_raise_error(/Did you mean maxPods/) }

    context 'on a node that leaves' do
      let(:params) { super().merge(ensure: 'absent') }

      it { is_expected.to compile }
    end
  end

  context 'beside the resources of puppetlabs-kubernetes' do
    let(:pre_condition) do
      <<-PUPPET
        package { ['kubelet', 'kubeadm']: provider => apt }
        service { ['kubelet', 'containerd']: provider => base }
        file { ['/etc/kubernetes', '/etc/systemd/system/kubelet.service.d', '/etc/containerd/config.toml']: }
      PUPPET
    end

    it { is_expected.to compile.with_all_deps }
    it { is_expected.to contain_kubejoin_worker('node').that_requires(['Package[kubeadm]', 'Service[containerd]']) }
  end

  describe 'against `kubejoin schema`' do
    schema = PuppetX::Kubejoin::Binary.find.call('schema')
    options = schema.fetch('properties')
    flags = schema.dig('x-flags', 'converge').reject { |flag| flag['not_in'].include?('class') }
    own = %w[ensure check_at_compile manage_binary binary_path binary_source binary_sha256 root]
    forms = { 'boolean' => [true, false, 'false'], 'list' => [%w[a b], 'a,b'], 'version' => ['1.34.3', 1.34],
              'map' => [{ 'a' => 1 }, ['a: "1"'], 'a=1'], 'string' => ['a'], 'path' => ['/a'], 'text' => ["a\nb"] }

    it 'has no other parameters' do
      expect(catalogue.resource('Class[Kubejoin::Worker]').resource_type.arguments.keys)
        .to match_array(options.keys + flags.map { |flag| flag['name'] } + own)
    end

    samples = options.transform_values { |option| [*option['x-choices'] || forms.fetch(option['x-kind']), ''] }
    samples.values.map(&:size).max.times do |round|
      context "with every option in its form #{round + 1}" do
        let(:given) { samples.transform_values { |values| values.rotate(round).first } }
        let(:params) { given.merge('check_at_compile' => false) }

        it('passes them on untouched') { expect(request).to eq(given) }
      end
    end

    context 'with every secret as a String' do
      let(:secrets) { options.select { |_, option| option['writeOnly'] } }
      let(:params) { secrets.transform_values { TOKEN }.merge('check_at_compile' => false) }

      it 'keeps them out of PuppetDB' do
        expect(catalogue.resource('Class[Kubejoin::Worker]').sensitive_parameters.map(&:to_s)).to include(*secrets.keys)
      end
    end

    context 'with every secret Sensitive' do
      let(:secrets) { options.select { |_, option| option['writeOnly'] } }
      let(:params) { secrets.transform_values { sensitive(TOKEN) }.merge('check_at_compile' => false) }

      it('keeps them so') { expect(request.transform_values(&:unwrap)).to eq(secrets.transform_values { TOKEN }) }
    end
  end
end
