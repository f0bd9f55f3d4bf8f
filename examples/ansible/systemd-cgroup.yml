---
# The kubelet and the runtime must agree on the driver, so configure_runtime sets the runtime's too.
- name: Join workers with the systemd cgroup driver
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        cgroup_driver: systemd
        configure_runtime: true
