---
# Changes joined workers one at a time. A node is drained only if its restart needs that, and is
# uncordoned once it is Ready. A node that fails is rolled back, and the later ones are not touched.
- name: Give whole CPUs to guaranteed pods
  hosts: workers
  become: true
  gather_facts: false
  roles:
    - role: kubejoin.kubeadm.worker
      worker_drain: true
      worker_config:
        kubelet_extra_config:
          cpuManagerPolicy: static
          kubeReserved:
            cpu: 500m
