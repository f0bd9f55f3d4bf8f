# frozen_string_literal: true

require 'open3'

module PuppetX
  module Kubejoin
    # Runs a program with given input, on the agent's Ruby or on Puppet Server's JRuby.
    module Capture
      class << self
        # @return [Array(String, String, String)] its output, its errors and how it ended
        # @raise [SystemCallError, IOError] if it cannot start
        def run(argv, input)
          output, errors, status = RUBY_ENGINE == 'jruby' ? with_java(argv, input) : with_ruby(argv, input)
          [output.force_encoding(Encoding::UTF_8), errors, status]
        end

        private

        def with_ruby(argv, input)
          output, errors, status = Open3.capture3(*argv, stdin_data: input, binmode: true)
          [output, errors, status.signaled? ? "signal #{status.termsig}" : "exit #{status.exitstatus}"]
        end

        # On Java 17, Puppet Server's Open3 redirects nothing: the answer, token and all, would go to the server's log.
        def with_java(argv, input)
          process = Java::JavaLang::ProcessBuilder.new(argv).start
          readers = [process.input_stream, process.error_stream].map { |stream| Thread.new { drain(stream) } }
          feed(process.output_stream, input)
          [*readers.map(&:value), "exit #{process.wait_for}"]
        rescue Java::JavaIo::IOException => e
          raise IOError, e.message
        ensure
          process&.destroy
        end

        def drain(stream)
          stream.to_io.binmode.read
        end

        def feed(stream, input)
          stream.write(input.to_java_bytes)
          stream.close
        rescue Java::JavaIo::IOException
          nil # It ended without reading, and its output says why.
        end
      end
    end
  end
end
