# frozen_string_literal: true

require 'spec_helper'
require_relative '../../lib/puppet_x/kubejoin/other_modules'

describe PuppetX::Kubejoin::OtherModules do
  def check(plan = {}, file: nil, classes: [], **parameters)
    resource = Puppet::Type.type(:kubejoin_worker).new(name: 'node', **parameters)
    catalog = Puppet::Resource::Catalog.new
    catalog.add_resource(*[resource, file && Puppet::Type.type(:file).new(file)].compact)
    catalog.add_class(*classes)
    warnings = []
    allow(resource).to receive(:warning) { |message| warnings << message }
    edit = { 'files' => [], 'join_file' => '/join.yaml', 'changes' => [{ 'path' => '/config.toml' }] }
    described_class.new(resource, edit.merge(plan)).check
    warnings
  end

  before { require_relative '../../lib/puppet/type/kubejoin_worker' unless Puppet::Type.type(:kubejoin_worker) }

  [{ content: 'a' }, { source: '/a' }].each do |owner|
    it "refuses to edit a file whose #{owner.keys.first} is managed" do
      expect { check(file: { path: '/config.toml', **owner }) }.to raise_error(%r{/config\.toml has two owners})
    end
  end

  [{ mode: '0644' }, { content: 'a', replace: false }].each do |harmless|
    it("edits a file that is managed with #{harmless}") do
      expect(check(file: { path: '/config.toml', **harmless })).to be_empty
    end
  end

  it 'lets a resource remove the join file' do
    expect(check(file: { path: '/join.yaml', ensure: 'absent' })).to be_empty
  end

  it 'warns when a new node gets another name than before' do
    expect(check({ 'node_name' => 'a.example.com' }, former_node_name: 'a'))
      .to contain_exactly(/joins as a\.example\.com, but puppetlabs-kubernetes would have named it a\./)
  end

  it "logs the compile's warnings on the agent" do
    expect(check(warnings: %w[one two])).to eq(%w[one two])
  end

  it 'makes a warning of the note on an old flag, only beside puppetlabs-kubernetes' do
    note = { 'severity' => 'note', 'code' => 'unrequested-flag', 'message' => 'It stays.', 'help' => 'Delete it.' }
    plan = { 'findings' => [note, note.merge('code' => 'corrected'), note.merge('severity' => 'warning')] }
    expect(check(plan, classes: ['kubernetes'])).to eq(['kubejoin: It stays. [unrequested-flag] Delete it.'])
    expect(check(plan)).to be_empty
  end

  it 'is silent for the same name, and for a node that has joined' do
    expect(check({ 'node_name' => 'a' }, former_node_name: 'A')).to be_empty
    expect(check({ 'node_name' => 'a.example.com', 'joined' => true }, former_node_name: 'a')).to be_empty
  end
end
