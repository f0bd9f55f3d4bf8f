# frozen_string_literal: true

require 'puppet/property'
require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Reports some steps of `converge`. As a property, it gets its own event in reports and under --noop.
    class Step < Puppet::Property
      def retrieve
        self.should = provider.goal
        provider.due?(name) ? 'due' : should
      end

      # The real run starts here. Puppet expects `retrieve` to change nothing, and
      # `sync` is too late: a run with nothing due still checks health, and may then act or fail.
      def insync?(_current)
        !provider.outcome.change(name) && !provider.outcome.failure(name)
      end

      def sync
        failure = provider.outcome.failure(name)
        raise Error, failure if failure
      end

      # Puppet calls a change corrective when this is false: here, when the last run had the same goal.
      def insync_values?(last_goal, _current)
        last_goal != [should]
      end

      def change_to_s(_current, _desired)
        provider.outcome.change(name)
      end

      def is_to_s(_current) # rubocop:disable Naming/PredicateName
        "'due'"
      end

      # Before 8.9, a noop event prints this in place of `change_to_s`.
      def should_to_s(_desired)
        noop ? "'done': #{provider.outcome.change(name)}" : "'done'"
      end
    end
  end
end
