# On the control plane, `kubeadm token create --print-join-command` prints this line.
$join_command = 'kubeadm join ADDRESS --token TOKEN --discovery-token-ca-cert-hash HASH'

class { 'kubejoin::worker':
  join_command         => Sensitive($join_command),
  configure_runtime    => true,
  configure_host       => true,
  node_labels          => { 'example.com/pool' => 'blue' },
  kubelet_extra_config => { 'maxPods' => 60 },
}
