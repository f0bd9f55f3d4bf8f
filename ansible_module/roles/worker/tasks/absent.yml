---
- name: Leave the cluster
  kubejoin.kubeadm.worker_leave:
    request: "{{ worker_config if worker_has_config | bool else omit }}"
    drain: "{{ worker_drain_on_leave | bool }}"
    drain_timeout: "{{ worker_drain_timeout | int }}"
    force: "{{ worker_drain_force | bool }}"
    delete_emptydir_data: "{{ worker_drain_delete_emptydir_data | bool }}"
  register: worker_result

- name: Report what remains
  ansible.builtin.debug:
    msg: "{{ worker_remains | map(attribute='message') | zip(worker_remains | map(attribute='help')) | map('join', ' ') }}"
  vars:
    worker_notes: "{{ worker_result.findings | selectattr('code', 'eq', 'left-behind') }}"
    # With worker_token_host, the next task deletes the Node.
    worker_remains: "{{ worker_notes | rejectattr('help', 'search', 'kubectl delete node') if worker_token_host else worker_notes }}"
  when: worker_remains | length > 0
