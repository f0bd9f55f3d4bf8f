---
- name: Report the join that check mode leaves out
  ansible.builtin.debug:
    msg: Would run {{ worker_result.command | join(' ') }}
  changed_when: true
  when: worker_node.check_mode

- name: Restart a reconfigured runtime and run kubeadm join
  ansible.builtin.script:
    cmd: kubejoin-node.sh join {{ worker_result.command | map('quote') | join(' ') }}
  environment: "{{ worker_script_environment }}"
  vars:
    worker_response: "{{ worker_result }}"
  register: worker_join
  changed_when: true
  failed_when: false
  when: not worker_node.check_mode

- name: Report a failed join
  ansible.builtin.fail:
    msg: |-
      The join failed. Correct the cause and run the role again.
      {{ worker_join.stdout | default(worker_join.msg) }}
  when: worker_join is not skipped and worker_join.rc | default(1) != 0
