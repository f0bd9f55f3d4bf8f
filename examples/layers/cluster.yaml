controller_address: 192.0.2.1
token: abcdef.0123456789abcdef
discovery_token_hash: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
kubelet_extra_config:
  maxPods: 110
  kubeReserved: {cpu: 100m, memory: 256Mi}
