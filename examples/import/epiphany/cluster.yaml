kind: configuration/kubernetes-master
specification:
  advanced:
    enable_controller_attach_detach: false
---
kind: configuration/kubernetes-node
specification:
  version: 1.22.4
  node_labels: node-type=epiphany
---
kubelet_custom_config:
  systemReserved:
    cpu: 50m
