---
# kubeadm ignores a KubeletConfiguration in the join file, so a feature gate written there never reaches the
# kubelet.
# feature_gates turns the gate on for this node alone. configure_runtime gives a stock containerd the
# kubelet's cgroup driver. configure_host turns on IP forwarding, which a join needs.
- name: Join workers with their own feature gates
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        feature_gates:
          QOSReserved: true
        container_runtime: containerd
        configure_runtime: true
        configure_host: true
