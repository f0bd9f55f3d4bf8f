feature_gates:
  QOSReserved: true
kubelet_extra_arguments:
  housekeeping-interval: "20s"
kubelet_extra_config:
  evictionHard:
    memory.available: "200Mi"
    nodefs.available: "10%"
  maxPods: 60
