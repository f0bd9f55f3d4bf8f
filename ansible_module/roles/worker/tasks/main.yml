---
- name: Read the node
  kubejoin.kubeadm.worker_info:
  register: worker_node

- name: Require kubeadm
  ansible.builtin.fail:
    msg: >-
      kubeadm was not found on {{ inventory_hostname }}. Install kubeadm, the kubelet and a
      container runtime first: this role installs no packages.
  when: worker_node.host_facts.kubernetes_version is not defined

- name: Settle a join that was cut short
  ansible.builtin.include_tasks: settle.yml
  when: worker_cut_short | bool

- name: Get a token from the control plane
  ansible.builtin.include_tasks: token.yml
  when: worker_needs_token | bool

- name: Configure the node
  kubejoin.kubeadm.worker_config:
    request: "{{ worker_config }}"
    join_command: "{{ worker_join_command if worker_needs_token | bool else omit }}"
    host_facts: "{{ worker_facts_for_rejoin if worker_rejoin | bool else omit }}"
  register: worker_result

- name: Join the cluster
  ansible.builtin.include_tasks: join.yml
  when: not worker_result.joined

- name: Delete the join file, which holds the token
  ansible.builtin.script:
    cmd: kubejoin-node.sh run rm -f -- {{ worker_result.join_file | quote }}
    removes: "{{ worker_result.join_file }}"
  when: worker_result.join_file_spent or not (worker_result.joined or worker_node.check_mode)

- name: Report the refresh that is left out
  ansible.builtin.debug:
    msg: "With worker_refresh, this runs: {{ worker_result.refresh_command | join(' ') }}"
  when: worker_result.refresh_command is truthy and (worker_node.check_mode or not worker_refresh | bool)

- name: Bring the running node in line
  ansible.builtin.include_tasks: restart.yml
  when: worker_result.joined and (worker_units_due | length > 0)
