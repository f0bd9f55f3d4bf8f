cloud_provider: "external"
kubelet_extra_config:
  maxPods: 60
kubernetes_version: "v1.33.2"
node_extra_taints:
  - "dedicated=batch:NoSchedule"
timeouts:
  discovery: "120s"
