kubelet_extra_config:
  maxPods: 200
