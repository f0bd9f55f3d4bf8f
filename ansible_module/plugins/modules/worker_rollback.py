"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_rollback
short_description: Put back what the last change to a joined worker replaced
version_added: 0.1.0
author: The kubejoin authors
description:
  - Restores the files that the last change replaced. It can go back one change, and no further.
  - It restarts nothing. C(restart_required) lists the services for your playbook to restart.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.common.binary
  - kubejoin.kubeadm.common.root
attributes:
  diff_mode:
    support: full
seealso:
  - module: kubejoin.kubeadm.worker_config
"""

EXAMPLES = r"""
- name: Undo the last change
  kubejoin.kubeadm.worker_rollback:
  register: rollback

- name: Restart what read the undone files
  ansible.builtin.systemd:
    name: "{{ item }}"
    state: restarted
    daemon_reload: "{{ rollback.daemon_reload }}"
  loop: "{{ rollback.restart_required }}"
"""

RETURN = r"""
changes:
  description: What was changed, with C(path) and C(action) (C(create), C(update) or C(remove)).
  returned: success
  type: list
  elements: dict
restart_required:
  description: The systemd units to restart, in order.
  returned: success
  type: list
  elements: str
reload_required:
  description: The systemd units that need only C(systemctl reload).
  returned: success
  type: list
  elements: str
daemon_reload:
  description: Whether systemd must reload its units before those restarts.
  returned: success
  type: bool
remove_while_stopped:
  description: State files to delete between stopping and starting the kubelet.
  returned: success
  type: list
  elements: str
health_url:
  description: The kubelet's health endpoint in the restored configuration, or null.
  returned: success
  type: str
"""
