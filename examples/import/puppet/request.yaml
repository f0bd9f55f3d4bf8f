container_runtime: "cri_containerd"
controller_address: "192.0.2.1:6443"
kubelet_extra_config:
  maxPods: 60
kubernetes_version: "1.29.4"
node_extra_taints:
  - "dedicated=batch:NoSchedule"
