# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::join_configuration' do
  it 'gives the join file as a plain String' do
    expect(subject.execute(REQUEST.merge('token' => secret(TOKEN)))).to include('JoinConfiguration', TOKEN)
  end

  it 'carries a feature gate and a setting as flags' do
    request = REQUEST.merge('feature_gates' => { 'QOSReserved' => true }, 'fail_swap_on' => false)
    expect(subject.execute(request)).to include('QOSReserved=true', 'fail-swap-on')
  end

  it 'fails when the request needs another file' do
    is_expected.to run.with_params(REQUEST.merge('kubelet_extra_config' => { 'shutdownGracePeriod' => '30s' }))
                      .and_raise_error(StandardError, /50-kubejoin\.conf.*has no flag/)
  end

  it 'fails when the runtime needs a setting' do
    is_expected.to run.with_params(REQUEST.merge('configure_runtime' => true))
                      .and_raise_error(StandardError, /files-not-enough/)
  end
end
