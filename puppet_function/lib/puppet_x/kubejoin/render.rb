# frozen_string_literal: true

require_relative 'binary'
require_relative 'findings'
require_relative 'request'

module PuppetX
  # The work behind kubejoin::render and kubejoin::join_configuration.
  module Kubejoin
    # @param request [Hash] options, with Sensitive at any depth
    # @param flags [Array<String>] those of `kubejoin render`
    # @return [Hash] the response, with plain contents
    def self.render(request, *flags)
      response = Binary.find.query('render', *flags, input: Request.encode(request))
      Findings.log(response, Puppet)
      Findings.check(response)
    end
  end
end
