---
# Checks every worker's request with one run of kubejoin, and connects to no node. For CI:
#
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml
#   ansible-playbook -i fleet-inventory.yml check-fleet.yml -e kubernetes_version=1.35
#
# Each worker needs the variables worker_config and kubernetes_version.
- name: Check the whole inventory
  hosts: localhost
  gather_facts: false
  vars:
    kubejoin: "{{ lookup('env', 'KUBEJOIN_BIN') | default('kubejoin', true) }}"
  tasks:
    - name: Send one line for each worker
      ansible.builtin.command:
        argv: ["{{ kubejoin }}", render, --batch]
        # A joined node needs no token, so CI needs none either.
        stdin: |
          {% for host in groups.workers %}
          {% set node = {'kubernetes_version': hostvars[host].kubernetes_version, 'host_facts': {'joined': true}} %}
          {{ hostvars[host].worker_config | combine(node, recursive=true) | to_json }}
          {% endfor %}
      register: batch
      # A request may hold a token.
      no_log: true
      check_mode: false
      changed_when: false
      failed_when: false

    - name: Require an answer for each
      ansible.builtin.fail:
        msg: "{{ kubejoin }} did not answer: {{ batch.stderr | default('') or batch.msg }}"
      when: batch.stdout_lines | default([]) | length != groups.workers | length

    - name: Name each refused worker and the reasons
      ansible.builtin.fail:
        msg: |-
          {% for host, response in groups.workers | zip(batch.stdout_lines | map('from_json')) %}
          {% for finding in response.findings if finding.severity == 'error' %}
          {{ host }}: {{ finding.path }}: {{ finding.message }} {{ finding.help }}
          {% endfor %}
          {% endfor %}
      when: batch.rc != 0
