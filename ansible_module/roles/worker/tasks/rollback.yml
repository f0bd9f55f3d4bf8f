---
- name: Roll back
  block:
    - name: Put the previous files back
      kubejoin.kubeadm.worker_rollback:
      register: worker_rollback

    - name: Restart with the previous files
      ansible.builtin.script:
        cmd: kubejoin-node.sh restart
      environment: "{{ worker_script_environment }}"
      vars:
        worker_response: "{{ worker_rollback }}"
      changed_when: true

  rescue:
    - name: Report a failed rollback
      ansible.builtin.fail:
        msg: |-
          The kubelet did not stay healthy after the restart, and a rollback did not repair it.
          {{ worker_restarted.stdout | default(worker_restarted.msg) }}
          From the rollback:
          {{ ansible_failed_result.stdout | default(ansible_failed_result.msg) }}

- name: Report the change that was rolled back
  ansible.builtin.fail:
    msg: |-
      The kubelet did not stay healthy after the restart.
      {{ 'The change was rolled back' if worker_rollback.changed else 'There was nothing to roll back' }}, and it is healthy again.
      {{ worker_restarted.stdout | default(worker_restarted.msg) }}
