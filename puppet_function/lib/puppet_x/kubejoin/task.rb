# frozen_string_literal: true

require 'json'
require_relative 'binary'
require_relative 'findings'

module PuppetX
  module Kubejoin
    # Runs one command as a Puppet task. `request` is its input, and each other parameter is a flag.
    class Task
      # @param command [Array<String>] the command and its fixed flags
      # @param on_by_default [Array<String>] the switches whose flag is --no-NAME
      # @param noop_flags [Array<String>] what --noop adds
      def initialize(*command, on_by_default: [], noop_flags: ['--dry-run'])
        @command = command
        @on_by_default = on_by_default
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
        arguments = [*@command, '--output', 'json', *flags(parameters), *('-' if request)]
        response = Binary.find.call(*arguments, input: request ? JSON.generate(request) : '')
        response.fetch('ok') ? response : response.merge(error('failed', Findings.errors(response).join("\n")))
      rescue Error => e
        error('unusable-binary', e.message)
      end

      def flags(parameters)
        given = parameters.reject { |name, _| name.start_with?('_') }
        given.map { |name, value| flag(name, value) }.compact + (parameters['_noop'] ? @noop_flags : [])
      end

      def flag(name, value)
        word = name.tr('_', '-')
        case value
        when true then "--#{word}" unless @on_by_default.include?(name)
        when false then "--no-#{word}" if @on_by_default.include?(name)
        else "--#{word}=#{value}"
        end
      end

      def error(kind, message)
        { '_error' => { 'kind' => "kubejoin/#{kind}", 'msg' => message, 'details' => {} } }
      end
    end
  end
end
