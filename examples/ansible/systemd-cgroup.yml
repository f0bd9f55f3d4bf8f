---
# A stock containerd 1.x has the cgroupfs driver while kubeadm gives the kubelet systemd, and pods do not run
# properly with two drivers.
# cgroup_driver sets the kubelet's driver. configure_runtime gives the runtime the same one. configure_host
# turns on IP forwarding, which a join needs.
- name: Join workers with the systemd cgroup driver
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        cgroup_driver: systemd
        container_runtime: containerd
        configure_runtime: true
        configure_host: true
