# frozen_string_literal: true

require 'json'
require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Turns Puppet values into a request. JSON.generate alone would send "Sensitive [value redacted]".
    module Request
      # The options that `check --any-node` can do without.
      LEFT_TO_THE_NODE = %w[token discovery_token tls_bootstrap_token join_command controller_address
                            discovery_token_hash ca_cert kubernetes_version host_facts].freeze

      class << self
        # @return [Boolean] whether the value is, or holds at any depth, a Deferred that only the agent can resolve
        def deferred?(value)
          case value
          when Array then value.any? { |item| deferred?(item) }
          when Hash then deferred?(value.to_a)
          when Puppet::Pops::Types::PSensitiveType::Sensitive then deferred?(value.unwrap)
          else value.is_a?(Puppet::Pops::Types::TypeFactory.deferred.implementation_class)
          end
        end

        # @param request [Hash] options, with Sensitive at any depth
        # @return [String] JSON
        def encode(request)
          JSON.generate(plain(request, []))
        rescue JSON::JSONError, EncodingError
          raise Error, 'The request cannot be sent as JSON: it holds text that is not UTF-8, or is nested too deeply.',
                cause: nil
        end

        private

        def plain(value, path)
          case value
          when String, Integer, Float, true, false, nil then value
          when :undef then nil
          when Array then value.each_with_index.map { |item, index| plain(item, path + [index]) }
          when Hash then value.to_h { |key, item| [plain(key, path), plain(item, path + [key])] }
          else plain(unwrap(value, path), path)
          end
        end

        # With preprocess_deferred off, Puppet leaves a Deferred inside a hash for the resource to resolve.
        def unwrap(value, path)
          return value.unwrap if value.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)
          return value.resolve if value.class.name&.end_with?('::DeferredValue')

          raise Error, "#{path.join('.')}: #{unsupported(value)}"
        end

        def unsupported(value)
          type = value == :default ? 'default' : Puppet::Pops::Types::TypeCalculator.infer(value).name
          return "#{type} has no JSON form. Give a string, number, boolean, array or hash." if type != 'Deferred'

          'a Deferred has no value while the catalog compiles. ' \
            'Defer the whole function call, or use the class kubejoin::worker.'
        end
      end
    end
  end
end
