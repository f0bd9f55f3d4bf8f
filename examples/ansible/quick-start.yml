- name: Join the workers
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_token_host: "{{ groups.control_plane | first }}"
      worker_config:
        configure_host: true
        configure_runtime: true
        kubelet_extra_config:
          maxPods: 200
