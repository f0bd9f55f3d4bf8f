---
- name: Keep the join if the kubelet is healthy
  ansible.builtin.script:
    cmd: kubejoin-node.sh settle {{ '--dry-run' if worker_node.check_mode else '' }}
  environment: "{{ worker_script_environment }}"
  vars:
    worker_response: "{{ worker_node }}"
  check_mode: false
  register: worker_settled
  changed_when: worker_settled.rc | default(1) == 0
  failed_when: worker_settled.rc | default(1) not in [0, worker_status_join_failed]
