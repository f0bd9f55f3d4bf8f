---
# rook-ceph's volumes never attach where the cluster's kubelet config or an earlier join has turned
# enableControllerAttachDetach off.
# With enable_controller_attach_detach true, the controller manager attaches them. A node that has pods needs
# a drain for this. configure_runtime gives a stock containerd the kubelet's cgroup driver. configure_host
# turns on IP forwarding, which a join needs.
- name: Join workers that can use rook-ceph's volumes
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        enable_controller_attach_detach: true
        container_runtime: containerd
        configure_runtime: true
        configure_host: true
