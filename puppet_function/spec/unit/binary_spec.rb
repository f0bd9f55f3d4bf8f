# frozen_string_literal: true

require 'spec_helper'

describe PuppetX::Kubejoin::Binary do
  around do |example|
    Dir.mktmpdir do |folder|
      @folder = folder
      Puppet::Util.withenv('KUBEJOIN_BIN' => '', 'PATH' => folder) { example.run }
    end
  end

  def program(name, version: PuppetX::Kubejoin::VERSION, body: "echo '{\"name\": \"#{name}\"}'")
    File.join(@folder, name).tap do |path|
      File.write(path, "#!/bin/sh\n[ $1 != --version ] || { echo kubejoin #{version}; exit; }\n#{body}\n", perm: 0o755)
    end
  end

  it 'prefers KUBEJOIN_BIN, then the packaged binary, then PATH' do
    program('kubejoin')
    expect(described_class.find { nil }.call('facts')).to eq('name' => 'kubejoin')
    expect(described_class.find { program('packaged') }.call('facts')).to eq('name' => 'packaged')
    ENV['KUBEJOIN_BIN'] = program('named')
    expect(described_class.find { program('packaged') }.call('facts')).to eq('name' => 'named')
  end

  it 'does not fall back from a wrong KUBEJOIN_BIN' do
    program('kubejoin')
    ENV['KUBEJOIN_BIN'] = "#{@folder}/absent"
    expect { described_class.find }.to raise_error(/absent \(from KUBEJOIN_BIN\): No such file/)
  end

  it 'names a binary that is not executable' do
    path = program('packaged').tap { |file| File.chmod(0o644, file) }
    expect { described_class.find { path } }.to raise_error(/packaged: Permission denied/)
  end

  it 'refuses another release series' do
    expect { described_class.find { program('old', version: '99.0.0') } }
      .to raise_error(/version 99\.0\.0, and this module needs/)
  end

  it 'refuses another program' do
    expect { described_class.find { '/bin/true' } }.to raise_error(/--version is not kubejoin's/)
  end

  it 'reports a crash without the token' do
    binary = described_class.find { program('broken', body: "echo '{#{TOKEN}'; echo lost #{TOKEN} >&2; exit 101") }
    expect { binary.call('render') }.to raise_error(/exit 101\): lost \[redacted\]\z/)
  end
end
