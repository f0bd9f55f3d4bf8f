# frozen_string_literal: true

require_relative 'findings'
require_relative 'join'
require_relative 'request'
require_relative 'restart'
require_relative 'services'

module PuppetX
  module Kubejoin
    # The steps that take a node to what the binary asks for. `due` lists them; the `sync_` methods act.
    class Worker
      RECOVERY = { succeeded: 'accept an interrupted join that succeeded', failed: 'clean up an unfinished join',
                   unknown: 'start the kubelet, and join again unless it stays healthy' }.freeze

      # @param resource [Puppet::Type] the kubejoin_worker, which holds the settings and takes log messages
      # @param binary [Binary]
      def initialize(resource, binary)
        @resource = resource
        @binary = binary
        @request = Request.encode(resource[:request])
        @services = Services.new(health_timeout: resource[:health_timeout], health_period: resource[:health_period])
        @response = plan
      end

      # @return [Hash] the latest answer of `apply`
      attr_reader :response

      # @return [Hash{Symbol => String, nil}] what each step has to do
      def due
        { recovery: RECOVERY[@unfinished], files: files,
          kubelet_config: (response['refresh_command'].join(' ') if refresh?),
          services: ("restart #{units.join(', ')}" if restart? && units.any?),
          membership: (response['command'].join(' ') if join?),
          join_file: ("remove #{response['join_file']}" if join? || spent_join_file?) }
      end

      # @return [Array<String>] the services that need a restart and will not get one
      def withheld_restarts
        restart? ? [] : units
      end

      def join?
        allowed?(:join) && !response['joined']
      end

      def sync_recovery
        join = Join.new(response, @services)
        @unfinished == :failed ? join.clean_up : join.finish
      end

      def sync_files
        @response = Findings.check(apply)
      end

      def sync_kubelet_config
        Command.run(*response['refresh_command'])
        @refreshed = true
      end

      def sync_services
        due = response.merge('restart_required' => units)
        response['joined'] ? Restart.new(@binary, @services).run(due) : @services.restart(due)
      end

      def sync_membership
        Join.new(response, @services).run(@resource[:join_timeout]) { apply('--dry-run') }
      end

      def sync_join_file
        File.delete(response['join_file'])
      end

      private

      def plan
        planned = apply('--dry-run', '--diff')
        @unfinished = outcome(planned) if planned['join_unfinished'] && allowed?(:join)
        # Plan for the node as it will be once cleaned up. If it could not join again, it is left as it is.
        planned = apply('--dry-run', '--diff', request: as_not_joined) if @unfinished == :failed
        Findings.log(planned, @resource)
        Findings.check(planned)
      end

      # A kubelet that is merely stopped must not cost the node its credentials.
      def outcome(planned)
        return :failed unless planned['joined']

        unless @services.kubelet_active?
          return :unknown if @resource.noop?

          @services.systemctl('start', 'kubelet')
        end
        @services.kubelet_stays_healthy?(planned['health_url']) ? :succeeded : :failed
      end

      def as_not_joined
        request = JSON.parse(@request)
        facts = request['host_facts'].is_a?(Hash) ? request['host_facts'] : {}
        JSON.generate(request.merge('host_facts' => facts.merge('joined' => false)))
      end

      def apply(*flags, request: @request)
        flags += ['--root', @resource[:root]] if @resource[:root]
        @binary.call('apply', '--output', 'json', *flags, input: request)
      end

      def files
        return unless response['changed']

        changes = response['changes'].map { |change| "#{change['action']} #{change['path']}" }
        changes.empty? ? 'apply the request' : changes.join(', ')
      end

      def units
        response['restart_required'] | (refresh? || @refreshed ? ['kubelet'] : [])
      end

      def refresh?
        allowed?(:refresh_kubelet_config) && response['refresh_command']
      end

      # A node that is about to join runs no pods, and needs its runtime as configured.
      def restart?
        allowed?(:restart) || join?
      end

      def allowed?(action)
        @resource[action] && !@resource[:root]
      end

      def spent_join_file?
        response.fetch('join_file_spent') && !@resource[:root]
      end
    end
  end
end
