enable_controller_attach_detach: false
kubelet_extra_config:
  systemReserved:
    cpu: "50m"
kubernetes_version: "1.22.4"
node_labels:
  node-type: "epiphany"
