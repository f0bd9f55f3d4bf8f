---
- name: Create a short-lived token
  ansible.builtin.script:
    cmd: >-
      kubejoin-node.sh token {{ worker_token_ttl | quote }} {{ worker_token_kubeconfig | quote }}
      {{ '--dry-run' if worker_node.check_mode else '' }}
  delegate_to: "{{ worker_token_host }}"
  check_mode: false
  no_log: true
  register: worker_token
  changed_when: not worker_node.check_mode
  failed_when: false

- name: Report why there is no token
  ansible.builtin.fail:
    msg: |-
      Could not create a token on {{ worker_token_host }}:
      {{ worker_token.stdout | default(worker_token.msg) }}
  when: worker_token.rc | default(1) != 0
