# frozen_string_literal: true

require_relative '../../puppet_x/kubejoin/outcome'
require_relative '../../puppet_x/kubejoin/step'

Puppet::Type.newtype(:kubejoin_worker) do
  @doc = <<-DOC
    @summary Runs `kubejoin converge` or `leave`, and reports its steps. Declare the class `kubejoin::worker` instead.
    @api private
  DOC

  newparam(:name, namevar: true) { desc 'Any name. A node has one such resource.' }
  newparam(:request) do
    desc 'The options, as a Sensitive hash.'
    sensitive true
  end
  newparam(:binary) { desc 'The path at which a file resource installs the binary.' }
  newparam(:root) { desc 'A folder to write below, in place of /.' }
  newparam(:leave) { desc 'Whether to take the node out of its cluster.' }
  newparam(:flags) do
    desc 'The flags of `converge`, as a hash from name to value.'
    defaultto({})
  end
  newparam(:warnings) { desc 'What the compile found to warn of. The agent logs it, so that it is in the report.' }
  newparam(:former_node_name) { desc 'The name that puppetlabs-kubernetes would give the node.' }

  # Puppet syncs properties in this order.
  PuppetX::Kubejoin::Outcome::PROPERTIES.each_key do |property|
    newproperty(property, parent: PuppetX::Kubejoin::Step) { defaultto 'done' }
  end

  autorequire(:file) { [self[:binary]].compact }
  autorequire(:package) { %w[kubeadm kubelet] }
  autorequire(:service) { %w[containerd crio docker cri-docker] }

  private

  # Puppet warns that it cannot redact a parameter. Only properties reach reports, and nothing logs this one.
  def set_sensitive_parameters(names) # rubocop:disable Naming/AccessorMethodName
    super(names - [:request])
  end
end
