---
# The runtime pulls the pause image, so configure_runtime sets it in the runtime's own config.
- name: Join workers that reach only a private registry
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        pause_image: registry.example/pause:3.10
        configure_runtime: true
