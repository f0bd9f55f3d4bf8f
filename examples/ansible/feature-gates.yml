---
# The gates are checked against the kubelet that each node has.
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
