# frozen_string_literal: true

require 'fileutils'
require 'tmpdir'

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
        File.join(@folder, 'kubejoin').tap { |copy| File.binwrite(copy, content, perm: 0o700) }
      end

      def discard
        FileUtils.rm_rf(@folder) if @folder
      end

      private

      def installed?
        return false unless File.executable?(@file[:path])

        type, sum = source.metadata.checksum.match(/\A\{(\w+)\}(.*)/).captures
        Puppet::Util::Checksums.public_send("#{type}_file", @file[:path]) == sum
      end

      def content
        Puppet::FileServing::Content.indirection
                                    .find(source.metadata.source, environment: @file.catalog.environment_instance,
                                                                  links: :follow)
                                    .content
      end

      def source
        @file.parameter(:source)
      end
    end
  end
end
