# rook-ceph's volumes never attach where the cluster's kubelet config or an earlier join has turned
# enableControllerAttachDetach off.
# With enable_controller_attach_detach true, the controller manager attaches them. A node that has pods needs
# a drain for this. configure_runtime gives a stock containerd the kubelet's cgroup driver. configure_host
# turns on IP forwarding, which a join needs.
class { 'kubejoin::worker':
  controller_address              => '192.0.2.1:6443',
  token                           => Sensitive('abcdef.0123456789abcdef'),
  discovery_token_hash            => 'sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',
  enable_controller_attach_detach => true,
  container_runtime               => 'containerd',
  configure_runtime               => true,
  configure_host                  => true,
}
