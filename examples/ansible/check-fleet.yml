---
# Checks each worker's request in one run of kubejoin, and connects to no node. For CI:
#
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml --limit worker2 -e upgrade_to=1.35
#
# A worker needs worker_config, and either kubernetes_version or its saved facts in facts/HOST.json.
- name: Check the workers before they are touched
  # Ansible passes a play that matches no host, so kubejoin must get to see an empty group.
  hosts: all:localhost
  gather_facts: false
  vars:
    kubejoin: "{{ lookup('env', 'KUBEJOIN_BIN') | default('kubejoin', true) }}"
    upgrade: "{{ ['--upgrade-to', upgrade_to] if upgrade_to is defined else [] }}"
  tasks:
    - name: Send one line for each worker
      ansible.builtin.command:
        argv: "{{ [kubejoin, 'check', '--batch'] + upgrade }}"
        stdin: |
          {% for host in ansible_play_hosts_all if host in groups.workers | default([]) %}
          {% set vars = hostvars[host] %}
          {% set saved = query('fileglob', vars.inventory_dir ~ '/facts/' ~ host ~ '.json') %}
          {% set node = {
            'x-name': host,
            'kubernetes_version': vars.kubernetes_version | default(none),
            'host_facts': lookup('file', saved[0]) | from_json if saved else {},
          } %}
          {{ node | combine(vars.worker_config | default({}), recursive=true) | to_json }}
          {% endfor %}
      register: fleet
      delegate_to: localhost
      become: false
      run_once: true  # noqa: run-once[task]
      # A request may hold a token. What kubejoin prints never does.
      no_log: true
      check_mode: false
      changed_when: false
      failed_when: false

    - name: Show the findings, and fail if a worker is refused
      ansible.builtin.debug:
        msg: "{{ fleet.stdout_lines or fleet.stderr or 'Cannot run ' ~ kubejoin }}"
      run_once: true  # noqa: run-once[task]
      failed_when: fleet.rc != 0
