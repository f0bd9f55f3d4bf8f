kubelet_extra_config:
  cgroupsPerQOS: false
  clusterDNS:
    - "10.96.0.10"
  clusterDomain: "cluster.local"
  enforceNodeAllocatable: []
