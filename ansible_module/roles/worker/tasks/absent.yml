---
- name: Leave, or ask for a turn
  ansible.builtin.import_tasks: leave.yml
  vars:
    worker_turn: ask

- name: Wait for this host's turn to leave
  ansible.builtin.include_tasks: leave_in_turn.yml
  when: worker_result.needs_turn is defined
