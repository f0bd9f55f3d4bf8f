# frozen_string_literal: true

require 'spec_helper'
require_relative '../../lib/puppet_x/kubejoin/services'

# What the join rig cannot show: a systemd that starts a dead kubelet again.
describe PuppetX::Kubejoin::Services do
  subject(:services) { described_class.new(health_timeout: 60, health_period: 10) }

  # The block gives the kubelet's state at each second of a simulated clock.
  def healthy_with_states?
    clock = 0
    allow(PuppetX::Kubejoin::Command).to receive(:now) { clock }
    allow(services).to receive(:sleep) { |seconds| clock += seconds }
    allow(Open3).to receive(:capture3).with('systemctl', 'is-active', 'kubelet') { [yield(clock)] }
    services.kubelet_stays_healthy?(nil)
  end

  it 'waits for a kubelet that needs a second start' do
    expect(healthy_with_states? { |second| second.between?(2, 12) ? 'activating' : 'active' }).to be(true)
  end

  it 'is not fooled by a kubelet that keeps dying' do
    expect(healthy_with_states? { |second| second % 15 < 5 ? 'active' : 'activating' }).to be(false)
  end

  it 'keeps the cause in view before usage text and a stack trace' do
    noise = "      --flag string   Help\n\ngoroutine 1 [running]:\nmain.main()\n\tkubelet.go:39 +0x18\n" * 40
    allow(PuppetX::Kubejoin::Command).to receive(:run).and_return("unknown flag: --nope\n#{noise}")
    expect(services.log).to eq("The last lines of kubelet's log:\nunknown flag: --nope\n")
  end

  it 'says so when there is no journal' do
    Puppet::Util.withenv('PATH' => '/nonexistent') do
      expect(services.log).to match(/kubelet's log is not available: `journalctl/)
    end
  end
end
