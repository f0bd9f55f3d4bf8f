# frozen_string_literal: true

require 'spec_helper'

describe 'kubejoin::join_configuration' do
  it 'gives the join file as a plain String' do
    expect(subject.execute(REQUEST.merge('token' => secret(TOKEN)))).to include('JoinConfiguration', TOKEN)
  end

  it 'names the class when the request needs another file' do
    is_expected.to run.with_params(REQUEST.merge('fail_swap_on' => false))
                      .and_raise_error(StandardError, /50-kubejoin\.conf.*kubejoin::worker/)
  end

  it 'says that a joined node has no join file' do
    is_expected.to run.with_params(REQUEST.merge('host_facts' => { 'joined' => true }))
                      .and_raise_error(StandardError, /has joined/)
  end
end
