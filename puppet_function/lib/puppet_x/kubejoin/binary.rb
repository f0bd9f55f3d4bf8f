# frozen_string_literal: true

require 'json'
require 'rbconfig'
require_relative '../kubejoin'
require_relative 'capture'

module PuppetX
  module Kubejoin
    # Finds the kubejoin binary and exchanges JSON with it.
    class Binary
      # Neither named, packaged nor on PATH.
      class Missing < Error; end

      SERIES = VERSION[/\A\d+\.\d+\./]
      HOW_TO_GET = "Install the module from kubejoin-kubejoin-#{VERSION}.tar.gz, which includes the binary. " \
                   "Or put kubejoin #{SERIES}x on PATH, or name it in KUBEJOIN_BIN. " \
                   'On an agent, kubejoin::worker can install it from binary_source.'
      ARCHITECTURES = { 'amd64' => 'x86_64', 'arm64' => 'aarch64' }.freeze
      # cron and sudo leave some of these out of PATH. The binary looks for kubeadm in the same ones.
      USUAL_FOLDERS = %w[/usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin /opt/bin /snap/bin].freeze

      class << self
        # @yieldreturn [String, nil] the packaged binary; by default the one in this module's files/
        # @return [Binary] the one in KUBEJOIN_BIN, else the packaged one, else kubejoin on PATH
        def find
          named = ENV.fetch('KUBEJOIN_BIN', '')
          return new(named, "#{named} (from KUBEJOIN_BIN)") unless named.empty?

          path = (block_given? ? yield : packaged) || on_path
          raise Missing, "No kubejoin binary was found on this machine. #{HOW_TO_GET}" unless path

          new(path)
        end

        private

        def packaged
          cpu, os = RbConfig::CONFIG.values_at('host_cpu', 'host_os')
          path = File.expand_path("../../../files/bin/#{ARCHITECTURES.fetch(cpu, cpu)}/kubejoin", __dir__)
          path if os.include?('linux') && File.file?(path)
        end

        def on_path
          folders = ENV.fetch('PATH', '').split(File::PATH_SEPARATOR).reject(&:empty?) + USUAL_FOLDERS
          paths = folders.map { |folder| File.join(folder, 'kubejoin') }
          paths.find { |path| File.file?(path) && File.executable?(path) }
        end
      end

      def initialize(path, label = path)
        @path = path
        @label = label
      end

      # Runs a command that may change the node, once the binary has shown that it is the right one.
      #
      # @param arguments [Array<String>] the command and its flags
      # @param input [String] the request; it may hold a token, so it only ever travels on standard input
      # @return [Hash] the answer, whether or not the request was refused
      def call(*arguments, input: '')
        check_version(printed_version)
        output, errors, status = capture(arguments, input)
        parse(output) || no_answer(arguments, errors, status)
      end

      # Like `call`, for a command that changes nothing. Its answer holds the version, which saves a process.
      def query(*arguments, input:)
        output, errors, status = capture(arguments, input)
        answer = parse(output)
        version = answer && answer['kubejoin_version']
        check_version(version || printed_version)
        version ? answer : no_answer(arguments, errors, status)
      end

      private

      def printed_version
        capture(['--version'], '').first.scrub[/\Akubejoin (\d+\.\d+\.\S+)/, 1]
      end

      def check_version(version)
        unusable("it is some other program, since its --version is not kubejoin's. #{HOW_TO_GET}") unless version
        return if version.to_s.start_with?(SERIES)

        unusable("it is version #{version}, and this module needs #{SERIES}x. #{HOW_TO_GET}")
      end

      def no_answer(arguments, errors, status)
        unusable("`#{arguments.first}` gave no answer (#{status}): #{Kubejoin.redact(errors)}")
      end

      def capture(arguments, input)
        Capture.run([@path, *arguments], input)
      rescue SystemCallError, IOError => e
        unusable("#{e.message}. It must be an executable file for this machine. #{HOW_TO_GET}")
      end

      # A parser's error quotes the text, which may hold a token.
      def parse(output)
        answer = JSON.parse(output)
        answer if answer.is_a?(Hash)
      rescue JSON::ParserError
        nil
      end

      def unusable(reason)
        raise Error, "Cannot use the kubejoin binary #{@label}: #{reason}"
      end
    end
  end
end
