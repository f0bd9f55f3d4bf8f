#!/usr/bin/env ruby
# frozen_string_literal: true

require_relative '../lib/puppet_x/kubejoin/task'

PuppetX::Kubejoin::Task.new('converge').run
