# frozen_string_literal: true

Puppet::Functions.create_function(:without_default_logging) do
  dispatch(:run) { block_param }

  def run
    yield
  end
end
