# frozen_string_literal: true

require_relative '../../../puppet_x/kubejoin/render'

# @summary Renders one self-contained join file, which carries the kubelet's settings as flags.
#
# It fails when the request needs any other file, as a config field that has no flag does. Like `kubejoin::render`, it
# also fails when the node needs more than the file (`files-not-enough`).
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
    PuppetX::Kubejoin.render(request, '--join-file-only')['files'].first['content']
  end
end
