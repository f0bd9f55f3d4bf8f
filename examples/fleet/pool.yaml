kubernetes_version: "1.32"
kubelet_extra_config:
  maxPods: 200
