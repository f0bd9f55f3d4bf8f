---
# Changes joined workers one at a time, and drains only those that have a restart coming.
# A node that fails is rolled back and stays cordoned, and the play ends there.
- name: Give whole CPUs to guaranteed pods
  hosts: workers
  become: true
  gather_facts: false
  serial: 1
  vars:
    control_plane: "{{ groups.control_plane | first }}"
    kubectl: kubectl --kubeconfig /etc/kubernetes/admin.conf
    worker_config:
      kubelet_extra_config:
        cpuManagerPolicy: static
        kubeReserved:
          cpu: 500m
      allow:
        - needs-drain:cpuManagerPolicy
  tasks:
    - name: See what would change
      kubejoin.kubeadm.worker_converge:
        request: "{{ worker_config }}"
      check_mode: true
      changed_when: false
      register: preview

    - name: Drain the node
      ansible.builtin.raw: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets"
      delegate_to: "{{ control_plane }}"
      changed_when: true
      when: preview.restart_required | length > 0

    - name: Change and restart it
      ansible.builtin.include_role:
        name: kubejoin.kubeadm.worker

    - name: Uncordon it
      ansible.builtin.raw: "{{ kubectl }} uncordon {{ inventory_hostname }}"
      delegate_to: "{{ control_plane }}"
      changed_when: true
      when: preview.restart_required | length > 0
