---
- name: Converge with what the request holds
  ansible.builtin.import_tasks: converge.yml
  vars:
    worker_has_token: false

# Included, since a skipped task would still overwrite worker_result.
- name: Join with a token from the control plane
  ansible.builtin.include_tasks: join.yml
  when: worker_result.needs_token and not worker_result.check_mode

- name: Report the refresh that is left out
  ansible.builtin.debug:
    msg: "With worker_refresh, this runs: {{ worker_result.refresh_command | join(' ') }}"
  when: worker_result.refresh_command is truthy and not worker_refresh | bool
