# The kubelet and the runtime must agree on the driver, so configure_runtime sets the runtime's too.
class { 'kubejoin::worker':
  kubernetes_version   => '1.34.3',
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  container_runtime    => 'containerd',
  cgroup_driver        => 'systemd',
  configure_runtime    => true,
}
