# frozen_string_literal: true

require 'open3'
require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Runs the node's own programs: kubeadm, systemctl and journalctl.
    module Command
      POLL_SECONDS = 0.25

      class << self
        # @yieldparam seconds [Float] how long the program has run
        # @yieldreturn [String, nil] a reason to stop it
        # @return [String] its output, without tokens
        # @raise [Error] with that output, unless it succeeded
        def run(*argv, &watch)
          Puppet.debug("Executing: '#{argv.join(' ')}'")
          output, failure = execute(argv, watch)
          raise Error, "`#{argv.join(' ')}` #{failure}:\n#{output}" if failure

          output
        rescue SystemCallError => e
          raise Error, "`#{argv.join(' ')}` could not start: #{e.message}"
        end

        def now
          Process.clock_gettime(Process::CLOCK_MONOTONIC)
        end

        private

        def execute(argv, watch)
          Open3.popen2e(*argv) do |input, output, process|
            input.close
            reader = Thread.new { output.read }
            failure = wait(process, watch)
            [Kubejoin.redact(reader.value), failure]
          end
        end

        def wait(process, watch)
          began = now
          until process.join(POLL_SECONDS)
            reason = watch&.call(now - began)
            return "was stopped because #{reason}" if reason
          end
          describe(process.value)
        ensure
          stop(process)
        end

        def stop(process)
          Process.kill('KILL', process.pid) if process.alive?
        rescue Errno::ESRCH
          nil
        end

        def describe(status)
          return if status.success?

          status.signaled? ? "was killed by signal #{status.termsig}" : "exited with status #{status.exitstatus}"
        end
      end
    end
  end
end
