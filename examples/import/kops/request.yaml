feature_gates:
  QOSReserved: true
kubelet_extra_config:
  authentication:
    anonymous:
      enabled: false
  clusterDNS:
    - "100.64.0.10"
  evictionHard:
    memory.available: "200Mi"
    nodefs.available: "10%"
  logging:
    verbosity: 2
  maxPods: 60
kubernetes_version: "1.29.4"
node_extra_taints:
  - "dedicated=batch:NoSchedule"
node_labels:
  example.com/pool: "blue"
pause_image: "registry.example/pause:3.9"
