# @summary Collects what puppetlabs-kubernetes would give its class `kubernetes::config::worker`.
# @api private
# @return [Hash] The options of `kubejoin::worker` that have a value there.
function kubejoin::kubernetes_options() >> Hash[String, NotUndef] {
  $options = kubejoin::kubernetes_keys().map |String $option, Array[String] $keys| {
    $values = $keys.map |String $key| {
      $in_hiera = lookup($key, 'default_value' => undef)
      $in_class = getvar($key)
      case [$key, $in_class] {
        # The class works these two out itself, and never looks them up.
        ['kubernetes::node_name', default], ['kubernetes::config_file', default]: { $in_hiera.lest || { $in_class } }
        # The module tells kubeadm nothing of these defaults. kubeadm finds the runtime itself, which may be another.
        ['kubernetes::container_runtime', 'docker'], ['kubernetes::kubernetes_cluster_name', 'kubernetes']: {
          if $in_hiera == $in_class { $in_hiera }
        }
        # A placeholder keeps the credentials out of the class's parameters.
        [default, 'unused'], [default, undef]: { $in_hiera }
        default: { $in_class }
      }
    }.filter |Any $value| { $value =~ NotUndef }

    # The module passes kubeadm the list of the main class, whatever the worker class has.
    if $option == 'ignore_preflight_errors' {
      [$option, $values.flatten.unique]
    } else {
      [$option, $values[0]]
    }
  }
  Hash($options).filter |String $_option, Any $value| { !($value in [undef, [], {}]) }
}
