---
# Every pod needs the pause image, and a node without internet access cannot pull it from registry.k8s.io.
# pause_image names a copy in your own registry. configure_runtime sets it in the config of the runtime, which
# pulls it. configure_host turns on IP forwarding, which a join needs.
- name: Join workers that reach only a private registry
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        pause_image: registry.example/pause:3.10
        container_runtime: containerd
        configure_runtime: true
        configure_host: true
