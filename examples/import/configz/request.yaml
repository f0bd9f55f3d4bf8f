kubelet_extra_config:
  cgroupsPerQOS: false
  enforceNodeAllocatable: []
