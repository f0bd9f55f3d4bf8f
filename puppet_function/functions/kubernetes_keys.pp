# @summary Names the Hiera keys of puppetlabs-kubernetes for each parameter of its class `kubernetes::config::worker`.
# @api private
# @return [Hash] From an option of `kubejoin::worker` to its keys. The first key that is set wins.
function kubejoin::kubernetes_keys() >> Hash[String, Array[String]] {
  $options = [
    'node_name', 'config_file', 'kubernetes_version', 'kubernetes_cluster_name', 'controller_address',
    'discovery_token_hash', 'container_runtime', 'discovery_token', 'tls_bootstrap_token', 'token', 'discovery_file',
    'feature_gates', 'cloud_provider', 'cloud_config', 'node_extra_taints', 'kubelet_extra_arguments',
    'kubelet_extra_config', 'ignore_preflight_errors', 'skip_ca_verification', 'cgroup_driver', 'skip_phases_join',
  ]
  $keys = $options.map |String $option| {
    $of_main_class = $option ? {
      'discovery_file' => ['kubernetes::join_discovery_file', 'kubernetes::discovery_file'],
      # kubernetes::feature_gates are kubeadm's gates for a control plane, and the option takes the kubelet's.
      'feature_gates'  => [],
      default          => ["kubernetes::${option}"],
    }
    [$option, ["kubernetes::config::worker::${option}"] + $of_main_class]
  }
  Hash($keys)
}
