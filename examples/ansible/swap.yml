---
# Without this, the kubelet exits on a node that has swap on.
- name: Join workers that have swap
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        fail_swap_on: false
