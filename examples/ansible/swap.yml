---
# The kubelet exits on a machine that has swap on, so the join fails.
# With fail_swap_on false, it runs. configure_runtime gives a stock containerd the kubelet's cgroup driver.
# configure_host turns on IP forwarding, which a join needs.
- name: Join workers that have swap
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        fail_swap_on: false
        container_runtime: containerd
        configure_runtime: true
        configure_host: true
