# frozen_string_literal: true

# @summary Makes parameters of the calling class Sensitive in the catalog, so that PuppetDB does not store them.
# @api private
Puppet::Functions.create_function(:'kubejoin::conceal', Puppet::Functions::InternalFunction) do
  # @param names The parameters. Their types must accept Sensitive, since Puppet checks them afterwards.
  # @return [Undef]
  dispatch :conceal do
    scope_param
    param 'Array[String]', :names
    return_type 'Undef'
  end

  def conceal(scope, names)
    sensitive = Puppet::Pops::Types::PSensitiveType::Sensitive
    names.each do |name|
      value = scope.resource[name]
      scope.resource[name] = sensitive.new(value) unless value.nil? || value.is_a?(sensitive)
    end
    nil
  end
end
