# This machine has less memory than the pool reserves.
kubejoin::worker::kubelet_extra_config:
  kubeReserved: ~
