---
argument_specs:
  main:
    short_description: Configure a Kubernetes worker, join it once, and restart what changed
    description:
      - The node needs kubeadm, the kubelet, a container runtime and systemd, but no Python.
      - The response of M(kubejoin.kubeadm.worker_config) is left in C(worker_result).
    author: The kubejoin authors
    options:
      worker_token_host:
        description:
          - A control-plane host, on which a token is created for each node that has not joined.
          - It supplies C(join_command). Leave it empty to give credentials in C(worker_config).
        type: str
        default: ""
      worker_token_ttl:
        description: How long such a token lives. It must last until the node's turn to join.
        type: str
        default: 30m
      worker_token_kubeconfig:
        description: The administrator's kubeconfig on C(worker_token_host).
        type: path
        default: /etc/kubernetes/admin.conf
      worker_restart:
        description: Whether to restart services on a joined node. If not, what is due is reported.
        type: bool
        default: true
      worker_refresh:
        description:
          - Whether to run the response's C(refresh_command) when it has one.
          - That fetches the cluster's kubelet config again, and drops hand edits.
        type: bool
        default: false
      worker_join_timeout:
        description: Seconds after which C(kubeadm join) is stopped.
        type: int
        default: 600
      worker_health_timeout:
        description: Seconds that a restarted kubelet has to become healthy.
        type: int
        default: 120
      worker_health_period:
        description: Seconds for which it must then stay healthy.
        type: int
        default: 10
      worker_config:
        description: The request. kubejoin checks the values.
        type: dict
        default: {}
        options:
          # scripts/generate writes everything below from `kubejoin schema`.
