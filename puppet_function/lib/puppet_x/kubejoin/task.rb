# frozen_string_literal: true

require 'json'
require_relative 'binary'
require_relative 'findings'
require_relative 'flags'

module PuppetX
  module Kubejoin
    # Runs one command as a Puppet task. `request` is its input, and each other parameter is a flag.
    class Task
      # @param command [Array<String>] the command and its fixed flags
      # @param noop_flags [Array<String>] what --noop adds
      def initialize(*command, noop_flags: ['--dry-run'])
        @command = command
        @noop_flags = noop_flags
      end

      # Reads the parameters from standard input, prints the result and exits.
      def run
        result = result_for(JSON.parse($stdin.binmode.read).compact)
        puts JSON.generate(result)
        exit(result.key?('_error') ? 1 : 0)
      end

      private

      def result_for(parameters)
        request = parameters.delete('request')
        arguments = [*@command, '--caller=task', '--output', 'json', *flags(parameters), *('-' if request)]
        response = Binary.find.call(*arguments, input: request ? JSON.generate(request) : '')
        response.fetch('ok') ? response : response.merge(error('failed', Findings.errors(response).join("\n")))
      rescue Error => e
        error('unusable-binary', e.message)
      end

      def flags(parameters)
        given = parameters.reject { |name, _| name.start_with?('_') }
        Flags.of(@command.first, given) + (parameters['_noop'] ? @noop_flags : [])
      end

      def error(kind, message)
        { '_error' => { 'kind' => "kubejoin/#{kind}", 'msg' => message, 'details' => {} } }
      end
    end
  end
end
