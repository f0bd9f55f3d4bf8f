---
# Checks each worker's request in one run of kubejoin, and connects to no node. For CI:
#
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml --limit worker2 -e upgrade_to=1.35
#
# A worker needs worker_config, and either kubernetes_version or its saved facts in facts/HOST.json.
- name: Check the workers before they are touched
  hosts: workers
  gather_facts: false
  vars:
    kubejoin: "{{ lookup('env', 'KUBEJOIN_BIN') | default('kubejoin', true) }}"
  tasks:
    - name: Send one line for each worker
      ansible.builtin.command:
        argv: "{{ [kubejoin, 'check', '--batch'] + (['--upgrade-to', upgrade_to] if upgrade_to is defined else []) }}"
        stdin: |
          {% for host in ansible_play_hosts_all %}
          {% set saved = lookup('file', inventory_dir ~ '/facts/' ~ host ~ '.json', errors='ignore') %}
          {% set node = {
            'x-name': host,
            'kubernetes_version': hostvars[host].kubernetes_version | default(none),
            'host_facts': (saved or '{}') | from_json,
          } %}
          {{ node | combine(hostvars[host].worker_config | default({}), recursive=true) | to_json }}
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
        msg: "{{ fleet.stdout_lines | default([]) or fleet.stderr | default('') or fleet.msg }}"
      run_once: true  # noqa: run-once[task]
      failed_when: fleet.rc != 0
