# frozen_string_literal: true

require 'puppet/property'
require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # One step of converging a node. As a property, each gets its own event in reports and under --noop.
    class Step < Puppet::Property
      DONE = 'done'

      def retrieve
        provider.due(name) || DONE
      end

      # Puppet goes on to the next property after a failure, but each step needs the ones before it.
      def insync?(current)
        current == DONE || provider.failed?
      end

      def sync
        provider.perform(name)
      end

      def change_to_s(current, _desired)
        "done: #{current}"
      end

      def is_to_s(current) # rubocop:disable Naming/PredicateName
        "'due: #{current}'"
      end

      # The desired value never varies, so Puppet would call every change corrective.
      def idempotent?
        false
      end
    end
  end
end
