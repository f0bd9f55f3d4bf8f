# The runtime pulls the pause image, so configure_runtime sets it in the runtime's own config.
class { 'kubejoin::worker':
  kubernetes_version   => '1.34.3',
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  container_runtime    => 'containerd',
  pause_image          => 'registry.example/pause:3.10',
  configure_runtime    => true,
}
