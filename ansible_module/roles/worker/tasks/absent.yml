---
- name: Leave the cluster
  kubejoin.kubeadm.worker_leave:
    request: "{{ worker_config if worker_has_config | bool else omit }}"
    admin_follows: "{{ worker_token_host is truthy }}"
    # scripts/generate writes the flags below from `kubejoin schema`.
    drain: "{{ worker_drain_on_leave | bool }}"
    drain_timeout: "{{ worker_drain_timeout | int }}"
    force: "{{ worker_drain_force | bool }}"
    delete_emptydir_data: "{{ worker_drain_delete_emptydir_data | bool }}"
  register: worker_result

- name: Report what remains
  ansible.builtin.debug:
    msg: "{{ worker_remains | map(attribute='message') | zip(worker_remains | map(attribute='help')) | map('join', ' ') }}"
  vars:
    worker_remains: "{{ worker_result.findings | selectattr('code', 'eq', 'left-behind') }}"
  when: worker_remains | length > 0
