# frozen_string_literal: true

require 'json'
require 'open3'

# Runs the task's real script, with the target's name in the variable TARGET.
Puppet::Functions.create_function(:run_task) do
  def run_task(name, target, arguments)
    task = Puppet.lookup(:loaders).private_environment_loader.load(:task, name)
    parameters = arguments.reject { |key, _| key.start_with?('_') }
    raise ArgumentError, "#{name} does not take these parameters" unless accepts?(task, parameters)

    parameters['_noop'] = true if arguments['_noop']
    script = task.files.first['path']
    output, = Open3.capture2({ 'TARGET' => target.name }, script, stdin_data: JSON.generate(parameters))
    result(JSON.parse(output), arguments['_catch_errors'])
  end

  def accepts?(task, parameters)
    Puppet::Pal::TaskSignature.new(task).runnable_with?(parameters)
  end

  def result(value, catches_errors)
    raise Puppet::Error, value['_error']['msg'] if value['_error'] && !catches_errors

    call_function('result_set', value)
  end
end
