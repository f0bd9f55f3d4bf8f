# frozen_string_literal: true

require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Maps the findings of a response to Puppet's log levels and errors.
    module Findings
      LEVELS = { 'warning' => :warning, 'note' => :info }.freeze

      class << self
        # @param logger [#warning, #info] Puppet itself, or a resource
        def log(response, logger)
          response.fetch('findings').each do |finding|
            level = LEVELS[finding['severity']]
            logger.public_send(level, "kubejoin: #{describe(finding)}") if level
          end
        end

        # @return [Hash] the response, unless it is a refusal
        def check(response)
          return response if response.fetch('ok')

          raise Refusal, "kubejoin refused the request:\n#{errors(response).map { |error| "  #{error}\n" }.join}"
        end

        # @return [Array<String>]
        def errors(response)
          response.fetch('findings').select { |finding| finding['severity'] == 'error' }.map { |error| describe(error) }
        end

        private

        def describe(finding)
          path, message, code, help = finding.values_at('path', 'message', 'code', 'help').map(&:to_s)
          "#{"#{path}: " unless path.empty?}#{message} [#{code}] #{help}".strip
        end
      end
    end
  end
end
