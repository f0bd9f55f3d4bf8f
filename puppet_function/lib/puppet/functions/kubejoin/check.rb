# frozen_string_literal: true

require_relative '../../../puppet_x/kubejoin/binary'
require_relative '../../../puppet_x/kubejoin/findings'
require_relative '../../../puppet_x/kubejoin/request'

# @summary Fails the compile if no node could accept the request.
#
# It needs no token, release or facts. What depends on them is left to the node, and so are warnings.
# Credentials, `controller_address`, `kubernetes_version` and `host_facts` may be Deferred.
# With any other Deferred value, nothing is checked.
Puppet::Functions.create_function(:'kubejoin::check') do
  # @param request The options of `kubejoin::worker`. Any value may be Sensitive.
  # @param options With `if_possible => true`, a binary that is missing or cannot check does not fail the compile.
  # @return [Boolean] True if the request passed, and false if it could not be checked.
  # @example Catch a mistyped field before any agent runs
  #   kubejoin::check({ 'kubelet_extra_config' => { 'maxPod' => 60 } })
  dispatch :check do
    param 'Variant[Hash, Sensitive[Hash]]', :request
    optional_param 'Struct[{Optional[if_possible] => Boolean}]', :options
    return_type 'Boolean'
  end

  def check(request, options = {})
    judge(request.is_a?(Hash) ? request : request.unwrap)
  rescue PuppetX::Kubejoin::Error => e
    raise if e.is_a?(PuppetX::Kubejoin::Refusal) || !options['if_possible']

    not_checked(e.message)
  end

  def judge(request)
    deferred = request.keys.select { |option| PuppetX::Kubejoin::Request.deferred?(request[option]) }
    # Another option's value could be what makes the rest valid, as a feature gate or `allow` can.
    needed = deferred - PuppetX::Kubejoin::Request::LEFT_TO_THE_NODE
    return not_checked("It has a Deferred value in #{needed.join(', ')}.") if needed.any?

    input = PuppetX::Kubejoin::Request.encode(request.reject { |option, _| deferred.include?(option) })
    response = PuppetX::Kubejoin::Binary.find.query('check', '--any-node', '--output', 'json', input: input)
    PuppetX::Kubejoin::Findings.check(response)
    true
  end

  def not_checked(reason)
    Puppet.info("kubejoin: the request is not checked in the compile, only on the node. #{reason}")
    false
  end
end
