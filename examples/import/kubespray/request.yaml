container_runtime: "containerd"
feature_gates:
  QOSReserved: true
kubelet_extra_arguments:
  housekeeping-interval: "20s"
kubelet_extra_config:
  kubeReserved:
    cpu: "100m"
    memory: "256Mi"
  maxPods: 60
  serializeImagePulls: false
kubernetes_version: "v1.30.3"
node_extra_taints:
  - "dedicated=batch:NoSchedule"
pause_image: "registry.example/pause:3.10"
