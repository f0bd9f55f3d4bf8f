# Every pod needs the pause image, and a node without internet access cannot pull it from registry.k8s.io.
# pause_image names a copy in your own registry. configure_runtime sets it in the config of the runtime, which
# pulls it. configure_host turns on IP forwarding, which a join needs.
class { 'kubejoin::worker':
  controller_address   => '192.0.2.1:6443',
  token                => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  pause_image          => 'registry.example/pause:3.10',
  container_runtime    => 'containerd',
  configure_runtime    => true,
  configure_host       => true,
}
