# frozen_string_literal: true

require 'fileutils'
require 'rspec-puppet'
require 'tmpdir'
require 'yaml'
require_relative '../lib/puppet_x/kubejoin/render'

TOKEN = 'abcdef.0123456789abcdef'
REQUEST = { 'kubernetes_version' => '1.34.3', 'controller_address' => '192.0.2.1', 'token' => TOKEN,
            'discovery_token_hash' => 'ab' * 32 }.freeze

# The module under the name that Puppet expects, with a binary packaged for aarch64 alone.
modules = Dir.mktmpdir
FileUtils.mkdir_p("#{modules}/kubejoin/files/bin/aarch64")
FileUtils.touch("#{modules}/kubejoin/files/bin/aarch64/kubejoin")
FileUtils.ln_s(Dir[File.expand_path('../{functions,lib,manifests,types}', __dir__)], "#{modules}/kubejoin")

RSpec.configure do |config|
  config.module_path = modules
  config.setup_fixtures = false
  config.after(:suite) { FileUtils.rm_rf(modules) }
end

# @param levels [Array<String>] YAML data, the most specific first
# @return [String] the path of a hiera.yaml for them
def hiera(*levels)
  folder = Dir.mktmpdir('hiera', RSpec.configuration.module_path)
  paths = levels.each_index.map { |index| "#{index}.yaml" }
  paths.zip(levels) { |path, data| File.write("#{folder}/#{path}", data) }
  config = { 'version' => 5, 'hierarchy' => [{ 'name' => 'levels', 'datadir' => '.', 'paths' => paths }] }
  "#{folder}/hiera.yaml".tap { |path| File.write(path, config.to_yaml) }
end

def fixture(name)
  File.read(File.join(__dir__, 'fixtures', name))
end

def secret(value)
  Puppet::Pops::Types::PSensitiveType::Sensitive.new(value)
end
