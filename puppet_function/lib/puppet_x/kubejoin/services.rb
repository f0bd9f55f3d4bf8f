# frozen_string_literal: true

require 'net/http'
require 'open3'
require_relative 'command'

module PuppetX
  module Kubejoin
    # The kubelet and the runtime, through systemctl. Service resources would clash with other modules' own.
    class Services
      LOG_LINES = 30
      # Usage text and Go stack traces, which would push the cause of a failure out of those lines.
      LOG_NOISE = /\A(\s|goroutine |created by |\S+\(.*\)$)/.freeze
      # A kubelet that systemd will start again is "activating", not one of these.
      STOPPED = %w[inactive failed].freeze

      def initialize(health_timeout:, health_period:)
        @health_timeout = health_timeout
        @health_period = health_period
      end

      def systemctl(*arguments)
        Command.run('systemctl', *arguments)
      end

      # @param response [Hash] an answer of `apply` or `rollback`
      def restart(response)
        systemctl('daemon-reload') if response['daemon_reload']
        stale = response.fetch('remove_while_stopped')
        response.fetch('restart_required').each do |unit|
          next systemctl('restart', unit) if unit != 'kubelet' || stale.empty?

          remove_with_kubelet_stopped(stale)
          systemctl('start', unit)
        end
      end

      def remove_with_kubelet_stopped(paths)
        systemctl('stop', 'kubelet')
        File.delete(*paths.select { |path| File.exist?(path) })
      end

      def kubelet_active?
        kubelet_state == 'active'
      end

      # One good answer proves little: a kubelet can serve /healthz and exit a moment later.
      # @param url [String, nil] the health endpoint; without one, running counts as healthy
      def kubelet_stays_healthy?(url)
        deadline = Command.now + @health_timeout
        until healthy_for_period?(url)
          return false if STOPPED.include?(kubelet_state) || Command.now > deadline

          sleep Command::POLL_SECONDS
        end
        true
      end

      # @return [String] a paragraph for an error message
      def log(unit = 'kubelet')
        lines = Command.run('journalctl', '-u', unit, '-n', '1000', '-o', 'cat', '--no-pager').lines
        "The last lines of #{unit}'s log:\n#{lines.grep_v(LOG_NOISE).last(LOG_LINES).join}"
      rescue Error => e
        "#{unit}'s log is not available: #{e.message}"
      end

      private

      def healthy_for_period?(url)
        enough = Command.now + @health_period
        while kubelet_active? && answers?(url)
          return true if Command.now >= enough

          sleep Command::POLL_SECONDS
        end
        false
      end

      def kubelet_state
        Open3.capture3('systemctl', 'is-active', 'kubelet').first.strip
      rescue SystemCallError => e
        raise Error, "`systemctl is-active kubelet` could not start: #{e.message}"
      end

      def answers?(url)
        return true unless url

        uri = URI(url)
        no_proxy = nil
        Net::HTTP.start(uri.hostname, uri.port, no_proxy, open_timeout: 2, read_timeout: 5) do |http|
          http.get(uri.request_uri).is_a?(Net::HTTPOK)
        end
      rescue SystemCallError, IOError, SocketError, Timeout::Error, Net::HTTPBadResponse
        false
      end
    end
  end
end
