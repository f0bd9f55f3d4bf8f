# frozen_string_literal: true

# Runs a plan on Puppet's own evaluator, with stand-ins for what Bolt adds. Every target is this machine.
# Usage: run_plan.rb MODULES PLAN <PARAMETERS. A result is printed last, as JSON.

require 'json'
require 'puppet'
require 'puppet_pal'

modules, plan = ARGV
Puppet.initialize_settings
Puppet[:tasks] = true
Puppet::Util::Log.newdestination(:console)
Puppet[:color] = 'false'

Puppet::Pal.in_tmp_environment('bolt', modulepath: [modules, "#{__dir__}/modules"], facts: {}) do |pal|
  pal.with_script_compiler(manifest_file: "#{__dir__}/functions.pp") do
    body = Puppet.lookup(:loaders).private_environment_loader.load(:plan, plan).class.dispatcher.dispatchers.first
    parameters = JSON.parse($stdin.read)
    returned = catch(:return) { body.call_by_name_with_scope(Puppet.lookup(:global_scope), parameters, true) }
    puts JSON.generate(returned.value) if returned.value
  rescue Puppet::Error => e
    abort e.message
  end
end
