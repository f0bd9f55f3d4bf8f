---
- name: Remove one host at a time
  ansible.builtin.import_tasks: leave.yml
  throttle: 1
  vars:
    worker_turn: take
