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
    expect { described_class.find.call('facts') }.to raise_error(/absent \(from KUBEJOIN_BIN\): No such file/)
  end

  it 'runs no command that may write before it knows the version' do
    binary = described_class.find { program('other', version: '99.0.0', body: ": >#{@folder}/ran") }
    expect { binary.call('converge') }.to raise_error(/version 99\.0\.0/)
    expect(File).not_to exist("#{@folder}/ran")
  end

  %i[call query].each do |method|
    describe "##{method}" do
      define_method(:render) { |path| described_class.new(path).public_send(method, 'render', input: '{}') }

      it 'names a binary that is not executable' do
        path = program('packaged').tap { |file| File.chmod(0o644, file) }
        expect { render(path) }.to raise_error(/packaged: Permission denied/)
      end

      ['exit 2', %(echo '{"ok": true, "kubejoin_version": "99.0.0"}')].each do |body|
        it "refuses another release series that answers with #{body}" do
          expect { render(program('other', version: '99.0.0', body: body)) }
            .to raise_error(/version 99\.0\.0, and this module needs/)
        end
      end

      it 'refuses another program, even one that prints JSON' do
        expect { render('/bin/true') }.to raise_error(/some other program/)
        expect { render(program('json', version: 'none')) }.to raise_error(/some other program/)
      end

      it 'reports a crash without the token' do
        broken = program('broken', body: "echo '{#{TOKEN}'; echo lost #{TOKEN} >&2; exit 101")
        expect { render(broken) }.to raise_error(/exit 101\): lost \[redacted\]\z/)
      end
    end
  end
end
