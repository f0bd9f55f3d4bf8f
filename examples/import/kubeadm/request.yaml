controller_address: "192.0.2.1:6443"
cri_socket: "/run/containerd/containerd.sock"
discovery_token_hash:
  - "sha256:0011223344556677001122334455667700112233445566770011223344556677"
kubelet_extra_config:
  failSwapOn: false
  kubeReserved:
    memory: "64Mi"
  maxPods: 60
node_extra_taints:
  - "dedicated=batch:NoSchedule"
node_labels:
  example.com/pool: "blue"
