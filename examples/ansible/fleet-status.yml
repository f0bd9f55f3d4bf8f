---
# Prints one line for each worker, and fails if any is out of sync or unreachable. It changes nothing.
# A worker is compared with its worker_config, or without one with the request last applied to it.
- name: Ask each worker
  hosts: workers
  become: true
  gather_facts: false
  tasks:
    - name: Read the status
      kubejoin.kubeadm.worker_status:
        request: "{{ worker_config if query('ansible.builtin.varnames', '^worker_config$') else omit }}"
      register: status
      failed_when: false
      ignore_unreachable: true

    - name: Print the table
      ansible.builtin.debug:
        msg: "{{ table.splitlines() }}"
      run_once: true # noqa: run-once[task]
      vars:
        width: "{{ (ansible_play_hosts + ['HOST']) | map('length') | max }}"
        row: "%-{{ width }}s  %-7s  %-7s  %-9s  %-11s  %s"
        words: {"True": "yes", "False": "no"}
        table: |
          {{ row | format('HOST', 'IN SYNC', 'READY', 'KUBELET', 'CERTIFICATE', 'WHY NOT') }}
          {% for host in ansible_play_hosts %}
          {% set node = hostvars[host].status %}
          {{ row | format(
               host,
               words.get(node.get('in_sync') | string, '?'),
               words.get(node.get('ready') | string, '?'),
               node.get('running_kubelet_version') or '?',
               (node.get('certificate_expires') or '?')[:10],
               (node.findings | selectattr('severity', 'eq', 'error') | map(attribute='message') | join(' ')
                if 'findings' in node else node.msg).split() | join(' ')) | trim }}
          {% endfor %}

    - name: Require each to be in sync
      ansible.builtin.fail:
        msg: "{{ status.msg }}"
      when: not status.in_sync | default(false)
