# frozen_string_literal: true

require_relative '../../../puppet_x/kubejoin/render'

# @summary Renders the join file alone, for use in `Sensitive(Deferred(...))`.
#
# It fails when the request needs any other file, since the join would then lack those settings.
Puppet::Functions.create_function(:'kubejoin::join_configuration') do
  # @param request The options of `kubejoin::worker`. Any value may be Sensitive.
  # @return [String] The join file. It holds the token and is not Sensitive, so wrap it.
  # @example Render on the agent
  #   file { '/etc/kubernetes/config.yaml':
  #     mode    => '0600',
  #     content => Sensitive(Deferred('kubejoin::join_configuration', [$request])),
  #   }
  dispatch :join_configuration do
    param 'Variant[Hash, Sensitive[Hash]]', :request
    return_type 'String'
  end

  def join_configuration(request)
    join, others = PuppetX::Kubejoin.render(request)['files'].partition { |file| file['role'] == 'join_configuration' }
    refuse('host_facts says that the node has joined, so it has no join file') if join.empty?
    refuse("this request also needs #{others.map { |file| file['path'] }.join(' and ')}") unless others.empty?
    join.first['content']
  end

  def refuse(reason)
    raise PuppetX::Kubejoin::Error,
          "kubejoin::join_configuration gives the join file alone, but #{reason}. " \
          'Use the class kubejoin::worker, or kubejoin::render.'
  end
end
