kube_version: v1.30.3
container_manager: containerd
kube_override_hostname: "{{ inventory_hostname }}"
kubelet_max_pods: 60
kube_memory_reserved: 256Mi
kube_cpu_reserved: 100m
kubelet_feature_gates: [QOSReserved=true]
kubelet_custom_flags: ["--housekeeping-interval=20s"]
kubelet_config_extra_args:
  serializeImagePulls: false
node_taints: ["dedicated=batch:NoSchedule"]
pod_infra_image_repo: registry.example/pause
pod_infra_image_tag: 3.10
