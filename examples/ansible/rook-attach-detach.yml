---
# Rook's FlexVolume driver needs the kubelet, not the controller, to attach volumes.
- name: Join workers that attach their own volumes
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        enable_controller_attach_detach: false
