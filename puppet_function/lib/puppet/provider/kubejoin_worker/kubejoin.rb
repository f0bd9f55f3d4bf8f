# frozen_string_literal: true

require 'tempfile'
require_relative '../../../puppet_x/kubejoin/binary'
require_relative '../../../puppet_x/kubejoin/flags'
require_relative '../../../puppet_x/kubejoin/other_modules'
require_relative '../../../puppet_x/kubejoin/outcome'
require_relative '../../../puppet_x/kubejoin/request'
require_relative '../../../puppet_x/kubejoin/staging'

Puppet::Type.type(:kubejoin_worker).provide(:kubejoin) do
  desc 'Runs `kubejoin converge` or `leave`: first as a dry run, and then, unless under --noop, for real.'

  # What the catalog asks for, without credentials. The agent keeps it, to tell drift from an intended change.
  def goal
    resource[:leave] ? 'absent' : [plan.fetch('request_digest'), *switches].join(' ')
  end

  def due?(property)
    PuppetX::Kubejoin::Outcome.new(plan).change(property)
  end

  def outcome
    return @outcome if @outcome

    # Puppet goes on to the next property after an exception, which must not start a second run.
    @outcome = PuppetX::Kubejoin::Outcome.new('ok' => true)
    response = resource.noop? ? plan : run
    PuppetX::Kubejoin::Findings.log(response, resource)
    warn_of_node(response) if resource[:leave]
    @outcome = PuppetX::Kubejoin::Outcome.new(response).tap { |result| warn_of(result.withheld_restarts) }
  end

  private

  def plan
    @plan ||= run('--dry-run').tap do |response|
      PuppetX::Kubejoin::Findings.log(response, resource) unless response['ok']
      PuppetX::Kubejoin::Findings.check(response)
      PuppetX::Kubejoin::OtherModules.new(resource, response).check unless resource[:leave]
      show_diff(response) if Puppet[:show_diff]
    end
  end

  def run(*extra)
    @request ||= PuppetX::Kubejoin::Request.encode(resource[:request])
    binary = PuppetX::Kubejoin::Binary.find { installed_binary }
    binary.call(*command(extra), '--caller=class', '--output', 'json', '-', input: @request)
  ensure
    @staging&.discard
  end

  def command(extra)
    root = ("--root=#{resource[:root]}" if resource[:root])
    return ['leave', '--yes', *extra, *root] if resource[:leave]

    # A class with no data looks like one with an empty request, which would remove every setting.
    missing = ('--request-missing' if @request == '{}')
    ['converge', '--diff', *extra, *flags, *missing, *root]
  end

  def flags
    PuppetX::Kubejoin::Flags.of('converge', resource[:flags])
  end

  # A time limit changes how long a run waits, and not what it aims for.
  def switches
    flags.grep_v(/=/)
  end

  def installed_binary
    file = resource[:binary] && resource.catalog.resource(:file, resource[:binary])
    return resource[:binary] unless file && resource.noop?

    @staging = PuppetX::Kubejoin::Staging.new(file)
    @staging.path
  end

  def warn_of(restarts)
    return if restarts.empty? || resource[:root]

    resource.warning("A restart is due but switched off: #{restarts.join(', ')}. " \
                     'Do it yourself, or set restart => true.')
  end

  # The binary says so in a note, which Puppet shows only with --verbose.
  def warn_of_node(response)
    return unless response['needs_admin']

    name = response['node_name']
    machine = (" and machine_id=#{response['machine_id']}" if response['machine_id'])
    resource.warning("The Node #{name} stays in the cluster, since a worker may not delete it. " \
                     "Run `kubectl delete node #{name}`, or the task kubejoin::sync_node with delete=true#{machine}.")
  end

  def show_diff(response)
    response.fetch('diff', []).each do |diff|
      Tempfile.create do |before|
        Tempfile.create do |after|
          File.write(before, diff['before'])
          File.write(after, diff['after'])
          hunks = Puppet::Util::Diff.diff(before.path, after.path).sub(/\A--- .*\n\+\+\+ .*\n/, '')
          resource.notice("#{diff['after_header']}\n#{hunks}")
        end
      end
    end
  end
end
