# frozen_string_literal: true

require 'tempfile'
require_relative '../../../puppet_x/kubejoin/binary'
require_relative '../../../puppet_x/kubejoin/staging'
require_relative '../../../puppet_x/kubejoin/worker'

Puppet::Type.type(:kubejoin_worker).provide(:kubejoin) do
  desc 'Asks the kubejoin binary what is due, and does it with kubeadm and systemctl.'

  def due(step)
    @due ||= plan
    @due.fetch(step)
  end

  def perform(step)
    @failed = true
    @worker.public_send("sync_#{step}")
    @failed = false
  end

  def failed?
    @failed
  end

  private

  def plan
    @worker = PuppetX::Kubejoin::Worker.new(resource, PuppetX::Kubejoin::Binary.find { installed_binary })
    check_kubeadm
    check_rivals
    show_diff if Puppet[:show_diff]
    withheld = @worker.withheld_restarts
    resource.warning("A restart is due but switched off: #{withheld.join(', ')}") if withheld.any? && !resource[:root]
    @worker.due
  ensure
    @staging&.discard
  end

  def installed_binary
    file = resource[:binary] && resource.catalog.resource(:file, resource[:binary])
    return resource[:binary] unless file && resource.noop?

    @staging = PuppetX::Kubejoin::Staging.new(file)
    @staging.path
  end

  # Under --noop the same catalog may be about to install it.
  def check_kubeadm
    return if !@worker.join? || Puppet::Util.which(@worker.response['command'].first)

    message = 'kubeadm is not on PATH. Install kubeadm and the kubelet before kubejoin::worker, which does not.'
    resource.noop? ? resource.warning(message) : raise(PuppetX::Kubejoin::Error, message)
  end

  # Two owners of one file would undo each other on every run.
  def check_rivals
    paths = @worker.response['files'].map { |file| file['path'] } << @worker.response['join_file']
    rival = paths.map { |path| resource.catalog.resource(:file, path) }.find { |file| file && file[:ensure] != :absent }
    return unless rival

    raise PuppetX::Kubejoin::Error,
          "#{rival.path} manages a file that kubejoin::worker owns. " \
          'With puppetlabs-kubernetes, set kubernetes::worker to false.'
  end

  def show_diff
    @worker.response.fetch('diff', []).each do |diff|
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
