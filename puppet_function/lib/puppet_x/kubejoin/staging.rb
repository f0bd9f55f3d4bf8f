# frozen_string_literal: true

require 'fileutils'
require 'tmpdir'
require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Under --noop the file resource installs no binary, yet only the binary can tell what would change.
    # So the run borrows a temporary copy from the same source.
    class Staging
      # @param file [Puppet::Type::File] the resource that installs the binary
      def initialize(file)
        @file = file
      end

      # @return [String] the binary that a real run would use
      def path
        return @file[:path] if installed?

        # /tmp is often mounted noexec.
        @folder = Dir.mktmpdir('kubejoin', Puppet[:vardir])
        File.join(@folder, 'kubejoin').tap { |copy| download(copy) }
      end

      def discard
        FileUtils.rm_rf(@folder) if @folder
      end

      private

      def installed?
        return false unless File.executable?(@file[:path])
        return pinned?(@file[:path]) if @file[:checksum_value]

        type, sum = source.metadata.checksum.match(/\A\{(\w+)\}(.*)/).captures
        Puppet::Util::Checksums.public_send("#{type}_file", @file[:path]) == sum
      end

      def download(copy)
        File.open(copy, 'wb', 0o700) { |stream| source.write(stream) }
        return if !@file[:checksum_value] || pinned?(copy)

        raise Error, 'The file at binary_source does not have the checksum binary_sha256, so it was not run.'
      end

      def pinned?(path)
        Puppet::Util::Checksums.sha256_file(path) == @file[:checksum_value]
      end

      def source
        @file.parameter(:source)
      end
    end
  end
end
