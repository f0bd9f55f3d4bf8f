---
- name: Change one host at a time
  ansible.builtin.import_tasks: converge.yml
  throttle: 1
  vars:
    worker_has_token: false
    worker_turn: take
