---
- name: Converge with what the request holds
  ansible.builtin.import_tasks: converge.yml
  vars:
    worker_has_token: false
    worker_turn: ask
  when: worker_state == 'present'

# One condition for all the rest, since even a skipped task costs time on each unchanged node.
- name: Do what is left, and report it
  ansible.builtin.include_tasks: follow_up.yml
  when: >-
    worker_state == 'absent'
    or worker_result.needs_turn is defined
    or worker_result.needs_token
    or worker_result.needs_admin
    or worker_result.refresh_command is truthy
    or worker_result.steps is truthy
    or worker_result.notes is truthy
