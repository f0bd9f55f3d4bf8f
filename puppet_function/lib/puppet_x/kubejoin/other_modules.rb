# frozen_string_literal: true

require_relative '../kubejoin'

module PuppetX
  module Kubejoin
    # Compares what a run would do with the rest of the catalog, and with puppetlabs-kubernetes above all.
    class OtherModules
      # @param resource [Puppet::Type::Kubejoin_worker]
      # @param plan [Hash] the answer of `converge --dry-run`
      def initialize(resource, plan)
        @resource = resource
        @plan = plan
      end

      # @raise [Error] if a file has two owners, which would undo each other and restart services on every run
      def check
        check_own_files
        check_edited_files
        warn_of_node_name
        warn_of_old_flags
        Array(@resource[:warnings]).each { |warning| @resource.warning(warning) }
      end

      private

      def check_own_files
        path = [*paths('files'), @plan['join_file']].find { |own| managed(own) }
        return unless path

        raise Error, "#{path} has two owners: kubejoin::worker and #{managed(path).path}. Remove that file resource. " \
                     'With puppetlabs-kubernetes, set kubernetes::worker to false.'
      end

      # An edit keeps the file's owner and mode, so a resource may manage those.
      def check_edited_files
        path = paths('changes').find { |edited| content_enforced?(managed(edited)) }
        return unless path

        raise Error, "#{path} has two owners: kubejoin::worker must edit it, and #{managed(path).path} " \
                     "would undo that. Stop managing its content there. Or, if it is the runtime's config, " \
                     'put the cgroup driver and pause image in that content, and set configure_runtime to false.'
      end

      def warn_of_node_name
        former = @resource[:former_node_name]
        name = @plan['node_name']
        return if @plan['joined'] || !former || !name || former.casecmp?(name)

        @resource.warning("This node joins as #{name}, but puppetlabs-kubernetes would have named it #{former}. " \
                          'Set kubejoin::worker::node_name to the name that you want.')
      end

      # That module's join took its flags from Hiera, so these were deleted there. A note shows only with --verbose.
      def warn_of_old_flags
        return unless @resource.catalog.classes.include?('kubernetes')

        notes = @plan.fetch('findings').select { |finding| finding['severity'] == 'note' }
        notes.select! { |note| note['code'] == 'unrequested-flag' }
        notes.each { |note| @resource.warning("kubejoin: #{note['message']} [#{note['code']}] #{note['help']}") }
      end

      def paths(key)
        @plan.fetch(key).map { |file| file['path'] }
      end

      def managed(path)
        file = @resource.catalog.resource(:file, File.join(@resource[:root] || '/', path))
        file if file && file[:ensure] != :absent
      end

      def content_enforced?(file)
        file&.replace? && %i[content source].any? { |name| file.parameter(name) }
      end
    end
  end
end
