---
- name: Keep the join if the kubelet is healthy, or else clean up
  ansible.builtin.script:
    cmd: kubejoin-node.sh settle
  environment: "{{ worker_script_environment }}"
  vars:
    worker_response: "{{ worker_node }}"
  changed_when: true

- name: Read the node again
  kubejoin.kubeadm.worker_info:
  register: worker_node
