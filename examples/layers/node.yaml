node_name: batch-1
fail_swap_on: false
kubelet_extra_config:
  kubeReserved: {cpu: null}
