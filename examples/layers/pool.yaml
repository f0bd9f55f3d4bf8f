node_labels: {example.com/pool: batch}
node_extra_taints: ["dedicated=batch:NoSchedule"]
kubelet_extra_config:
  maxPods: 250
  kubeReserved: {memory: 1Gi}
