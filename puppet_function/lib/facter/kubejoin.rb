# frozen_string_literal: true

require_relative '../puppet_x/kubejoin/binary'

# What `kubejoin facts` prints. A node without the binary has no such fact.
Facter.add(:kubejoin) do
  confine kernel: 'Linux'
  setcode do
    PuppetX::Kubejoin::Binary.find.call('facts')
  rescue PuppetX::Kubejoin::Binary::Missing
    nil
  rescue PuppetX::Kubejoin::Error => e
    Facter.warn("The fact kubejoin is not available. #{e.message}")
    nil
  end
end
