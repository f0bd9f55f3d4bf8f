# @summary Makes a worker with the module puppetlabs-kubernetes, whose join and kubelet settings kubejoin takes over.
#
# That module goes on installing the packages and running the services. `kubejoin::worker` gets every parameter of its
# class `kubernetes::config::worker`, from `kubernetes::config::worker::NAME` or else from `kubernetes::NAME`.
# The Hiera key `kubejoin::worker::NAME` beats both.
#
# @example In place of `class { 'kubernetes': worker => true }`
#   include kubejoin::kubernetes
#
# @example With parameters in a manifest
#   class { 'kubernetes':
#     worker         => false,
#     token          => 'unused', # Keeps Hiera's token out of this class, which would show it in PuppetDB.
#     cloud_provider => 'external',
#   }
#   include kubejoin::kubernetes
class kubejoin::kubernetes {
  unless defined('kubernetes') {
    fail('kubejoin::kubernetes needs the module puppetlabs-kubernetes. Without it, use the class kubejoin::worker.')
  }
  unless defined(Class['kubernetes']) {
    # The class requires the last three, but uses them only to join or to set up a control plane.
    # Its token cannot be Sensitive, so the real one would reach PuppetDB.
    class { 'kubernetes':
      worker               => false,
      token                => 'unused',
      discovery_token_hash => 'unused',
      api_server_count     => 1,
    }
  }
  if $kubernetes::controller {
    fail('kubejoin::kubernetes is for workers, and kubernetes::controller is true on this node.')
  }
  if $kubernetes::worker {
    fail('The class kubernetes would join this node too. Declare it with worker => false, or leave it to kubejoin::kubernetes.')
  }

  $options = kubejoin::kubernetes_options()
  $ways_to_cluster = ['controller_address', 'discovery_file', 'join_command']
  $own_keys = ($options.keys + $ways_to_cluster).filter |String $option| {
    lookup("kubejoin::worker::${option}", 'default_value' => undef) =~ NotUndef
  }

  # The module's defaults alone would pass for a request, and remove the node's settings.
  unless $ways_to_cluster.any |String $option| { $option in $options or $option in $own_keys } {
    fail('kubernetes::controller_address is not set. Check that the Hiera data reaches this node.')
  }

  # A parameter that is declared here would beat Hiera.
  class { 'kubejoin::worker':
    * => $options - $own_keys,
  }

  contain kubernetes::repos, kubernetes::packages, kubernetes::service, kubejoin::worker
  Class['kubernetes::repos'] -> Class['kubernetes::packages'] -> Class['kubernetes::service'] -> Class['kubejoin::worker']
}
