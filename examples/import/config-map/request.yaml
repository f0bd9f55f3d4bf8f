kubelet_extra_config:
  maxPods: 60
  serverTLSBootstrap: true
