---
- name: Fetch the cluster's kubelet config again
  ansible.builtin.script:
    cmd: kubejoin-node.sh run {{ worker_result.refresh_command | map('quote') | join(' ') }}
  changed_when: true
  when: worker_needs_refresh | bool and not worker_node.check_mode

- name: Report the restarts that are due
  ansible.builtin.debug:
    msg: "Restart due: {{ worker_units_due | join(', ') }}"
  changed_when: worker_restart | bool
  when: worker_node.check_mode or not worker_restart | bool

- name: Restart what changed and wait until the kubelet stays healthy
  ansible.builtin.script:
    cmd: kubejoin-node.sh restart
  environment: "{{ worker_script_environment }}"
  vars:
    worker_response: "{{ worker_result | combine({'restart_required': worker_units_due}) }}"
  register: worker_restarted
  changed_when: true
  failed_when: false
  when: worker_restart | bool and not worker_node.check_mode

- name: Undo a change that the kubelet did not survive
  ansible.builtin.include_tasks: rollback.yml
  when: worker_restarted is not skipped and worker_restarted.rc | default(1) != 0
