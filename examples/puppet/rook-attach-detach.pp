# Rook's FlexVolume driver needs the kubelet, not the controller, to attach volumes.
class { 'kubejoin::worker':
  kubernetes_version              => '1.34.3',
  controller_address              => '192.0.2.1:6443',
  token                           => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash            => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  container_runtime               => 'containerd',
  enable_controller_attach_detach => false,
}
