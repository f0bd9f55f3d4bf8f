kubernetes::kubernetes_version: 1.29.4
kubernetes::container_runtime: cri_containerd
kubernetes::controller_address: 192.0.2.1:6443
kubernetes::token: abcdef.0123456789abcdef
kubernetes::cni_provider: flannel
kubernetes::kubelet_extra_arguments:
  - 'max-pods: "60"'
kubernetes::config::worker::node_extra_taints:
  - {key: dedicated, value: batch, effect: NoSchedule, operator: Equal}
