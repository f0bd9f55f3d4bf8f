# frozen_string_literal: true

require 'fileutils'
require_relative 'command'

module PuppetX
  module Kubejoin
    # One `kubeadm join`, and the cleaning up that lets the next run try again.
    class Join
      # Seconds. Time for systemd to try the kubelet three times.
      KUBELET_DOWNTIME = 30

      # @param response [Hash] an answer of `apply`, which names the command and every file
      # @param services [Services]
      def initialize(response, services)
        @command = response.fetch('command')
        @marker = response.fetch('join_marker')
        @leftovers = response.fetch('join_leftovers')
        @services = services
      end

      # @param timeout [Integer] seconds allowed for kubeadm
      # @yieldreturn [Hash] a fresh answer of `apply`, since only the join brings the cluster's health endpoint
      def run(timeout, &reread)
        @services.remove_with_kubelet_stopped(@leftovers) if leftovers?
        @services.systemctl('enable', 'kubelet')
        File.open(@marker, 'w', 0o600, &:fsync)
        attempt(timeout, reread)
        finish
      end

      def finish
        FileUtils.rm_f(@marker)
      end

      def clean_up
        @services.remove_with_kubelet_stopped(@leftovers)
        finish
      end

      private

      def attempt(timeout, reread)
        kubeadm(timeout)
        confirm(reread.call)
      rescue Error => e
        log = @services.log
        raise Error, "#{e.message}\n#{log}\n#{try_clean_up}"
      end

      # A kubelet can satisfy kubeadm and exit a moment later. With its phase skipped, there is none to wait for.
      def confirm(node)
        return if !node['joined'] || @services.kubelet_stays_healthy?(node['health_url'])

        raise Error, 'kubeadm finished, but the kubelet did not stay healthy.'
      end

      def kubeadm(timeout)
        @kubelet_down = @watched = 0
        Command.run(*@command) do |seconds|
          next "it ran longer than join_timeout (#{timeout} s)" if seconds > timeout

          'the kubelet does not stay running' if kubelet_downtime(seconds) > KUBELET_DOWNTIME
        end
      end

      # kubeadm would wait minutes for a dead kubelet. It writes the leftovers just before it starts one.
      def kubelet_downtime(seconds)
        @kubelet_down += seconds - @watched if leftovers? && !@services.kubelet_active?
        @watched = seconds
        @kubelet_down
      end

      def try_clean_up
        clean_up
        'The failed join was cleaned up, so the next run can try again.'
      rescue Error, SystemCallError => e
        "Cleaning up failed too, and is left to the next run: #{e.message}"
      end

      def leftovers?
        @leftovers.any? { |path| File.exist?(path) }
      end
    end
  end
end
