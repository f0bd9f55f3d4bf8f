# frozen_string_literal: true

Puppet::Functions.create_function(:'out::message') do
  def message(text)
    puts text
  end
end
