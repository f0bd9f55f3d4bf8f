kubejoin::worker::node_labels:
  example.com/pool: batch
kubejoin::worker::kubelet_extra_config:
  maxPods: 60
  kubeReserved: { cpu: 500m, memory: 4Gi }
