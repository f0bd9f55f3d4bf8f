---
- name: Leave the cluster
  kubejoin.kubeadm.worker_leave:
    request: "{{ worker_config if worker_has_config | bool else omit }}"
    admin_follows: "{{ worker_token_host is truthy }}"
    _kubejoin_caller: role
    _kubejoin_turn: "{{ worker_turn }}"
    _kubejoin_alone: "{{ not worker_leave_many | bool }}"
    # scripts/generate writes the flags below from `kubejoin schema`.
    drain: "{{ worker_drain_on_leave | bool }}"
    drain_timeout: "{{ worker_drain_timeout | int }}"
    force: "{{ worker_drain_force | bool }}"
    delete_emptydir_data: "{{ worker_drain_delete_emptydir_data | bool }}"
  register: worker_result
