# frozen_string_literal: true

require_relative '../../../puppet_x/kubejoin/render'

# @summary Renders a worker's join file and kubelet settings.
#
# It reads nothing from the node and writes nothing. Warnings are logged, and errors fail the compile.
# So does a request that needs more than these files (`files-not-enough`), unless `host_facts` show that the rest is
# in place, or `allow` has that code.
Puppet::Functions.create_function(:'kubejoin::render') do
  # @param request The options of `kubejoin::worker`. Any value may be Sensitive.
  # @return [Hash] `files`, `directories`, `command`, `kubelet_flags`, `runtime_settings` and `findings`.
  #   The join file's `content` is Sensitive.
  # @example Manage the rendered files yourself
  #   $worker = kubejoin::render($request + { 'host_facts' => $facts['kubejoin'] })
  #   $worker['files'].each |Hash $file| {
  #     file { $file['path']: mode => $file['mode'], content => $file['content'] }
  #   }
  dispatch :render do
    param 'Variant[Hash, Sensitive[Hash]]', :request
    return_type 'Hash'
  end

  def render(request)
    response = PuppetX::Kubejoin.render(request, '--files-only')
    response['files'].select { |file| file['sensitive'] }.each do |file|
      file['content'] = Puppet::Pops::Types::PSensitiveType::Sensitive.new(file['content'])
    end
    response
  end
end
