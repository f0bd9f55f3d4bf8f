# A stock containerd 1.x has the cgroupfs driver while kubeadm gives the kubelet systemd, and pods do not run
# properly with two drivers.
# cgroup_driver sets the kubelet's driver. configure_runtime gives the runtime the same one. configure_host
# turns on IP forwarding, which a join needs.
class { 'kubejoin::worker':
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  cgroup_driver        => 'systemd',
  container_runtime    => 'containerd',
  configure_runtime    => true,
  configure_host       => true,
}
