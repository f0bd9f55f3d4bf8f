# The kubelet exits on a machine that has swap on, so the join fails.
# With fail_swap_on false, it runs. configure_runtime gives a stock containerd the kubelet's cgroup driver.
# configure_host turns on IP forwarding, which a join needs.
class { 'kubejoin::worker':
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  fail_swap_on         => false,
  container_runtime    => 'containerd',
  configure_runtime    => true,
  configure_host       => true,
}
