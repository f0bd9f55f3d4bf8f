# Without fail_swap_on, the kubelet exits on a node that has swap on.
class { 'kubejoin::worker':
  kubernetes_version   => '1.34.3',
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  container_runtime    => 'containerd',
  fail_swap_on         => false,
}
