# frozen_string_literal: true

require_relative 'findings'

module PuppetX
  module Kubejoin
    # Restarts a joined node's services, and undoes a change that the kubelet does not survive.
    class Restart
      # @param binary [Binary]
      # @param services [Services]
      def initialize(binary, services)
        @binary = binary
        @services = services
      end

      # @param response [Hash] an answer of `apply`
      def run(response)
        restart(response)
      rescue Error => e
        logs = (response.fetch('restart_required') | ['kubelet']).map { |unit| @services.log(unit) }
        raise Error, [e.message, roll_back(response), *logs].join("\n")
      end

      private

      def restart(response)
        @services.restart(response)
        return if @services.kubelet_stays_healthy?(response['health_url'])

        raise Error, 'The kubelet did not stay healthy after the restart.'
      end

      def roll_back(failed)
        restored = Findings.check(@binary.call('rollback', '--output', 'json'))
        return 'There was no change to roll back.' unless restored['changed']

        # The failed kubelet may have written manager state of its own.
        stale = restored['remove_while_stopped'] | failed['remove_while_stopped']
        units = restored['restart_required'] | ['kubelet']
        restart(restored.merge('restart_required' => units, 'remove_while_stopped' => stale))
        'The change was rolled back, and the kubelet is healthy again.'
      rescue Error => e
        "Rolling back did not repair the node: #{e.message}"
      end
    end
  end
end
