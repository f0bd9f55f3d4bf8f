# kubeadm ignores a KubeletConfiguration in the join file, so a feature gate written there never reaches the
# kubelet.
# feature_gates turns the gate on for this node alone. configure_runtime gives a stock containerd the
# kubelet's cgroup driver. configure_host turns on IP forwarding, which a join needs.
class { 'kubejoin::worker':
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  feature_gates        => { 'QOSReserved' => true },
  container_runtime    => 'containerd',
  configure_runtime    => true,
  configure_host       => true,
}
