"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_config
short_description: Write a worker's kubeadm join file and its own kubelet settings
version_added: 0.1.0
author: The kubejoin authors
description:
  - Checks the options against the node's Kubernetes release, and writes kubeadm's join file and the
    kubelet's settings. If a check fails, nothing is written.
  - It neither joins nor restarts. M(kubejoin.kubeadm.worker_converge) does both.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.common.binary
  - kubejoin.kubeadm.common.root
  - kubejoin.kubeadm.request
attributes:
  diff_mode:
    support: full
seealso:
  - module: kubejoin.kubeadm.worker_info
  - module: kubejoin.kubeadm.worker_rollback
"""

EXAMPLES = r"""
- name: Configure a worker that has swap
  kubejoin.kubeadm.worker_config:
    join_command: "{{ vault_join_command }}"
    fail_swap_on: false
    kubelet_extra_config:
      maxPods: 200
  register: worker

- name: Join it
  ansible.builtin.command:
    argv: "{{ worker.command }}"
  when: not worker.joined
  changed_when: true

- name: See what a request would change
  kubejoin.kubeadm.worker_config:
    request: "{{ worker_config }}"
  check_mode: true
  diff: true
"""

RETURN = r"""
ok:
  description: False when the request was refused.
  returned: always
  type: bool
notes:
  description: The notes worth showing, as text. Those that explain a request come only with a change.
  returned: always
  type: list
  elements: str
findings:
  description: Errors, warnings and notes, with C(severity), C(code), C(path), C(message), C(help).
  returned: always
  type: list
  elements: dict
kubejoin_version:
  description: The version of the binary.
  returned: always
  type: str
kubernetes_version:
  description: The Kubernetes release that the request was checked against.
  returned: success
  type: str
  sample: 1.34.3
api_version:
  description: The kubeadm API version of the join file.
  returned: success
  type: str
  sample: kubeadm.k8s.io/v1beta4
files:
  description:
    - The rendered files, with C(role), C(path), C(mode) and, unless sensitive, C(content).
    - The role is C(join_configuration), C(kubelet_patch) or C(kubelet_drop_in).
    - C(configure_host) adds C(sysctls), C(kernel_modules) and C(kubelet_unit_drop_in).
  returned: success
  type: list
  elements: dict
directories:
  description: The folders that the files need, with C(path) and C(mode).
  returned: success
  type: list
  elements: dict
allocatable:
  description: The C(cpu) and C(memory) that the Node will report as its Allocatable.
  returned: when the machine's CPUs and memory are known
  type: dict
  sample: {cpu: 1930m, memory: 2972Mi}
changes:
  description: What was changed, with C(path) and C(action) (C(create), C(update) or C(remove)).
  returned: success
  type: list
  elements: dict
joined:
  description: Whether the node has joined a cluster.
  returned: success
  type: bool
membership:
  description:
    - C(bare) (not joined), C(interrupted) (a join did not finish), C(worker), C(control_plane),
      or C(unknown) (a file that would tell cannot be read).
  returned: success
  type: str
command:
  description: The command that joins the node. Null once it has joined.
  returned: success
  type: list
  elements: str
  sample: [kubeadm, join, --config, /etc/kubernetes/config.yaml]
join_file:
  description: The file that holds the token. Delete it after a join that succeeded.
  returned: success
  type: str
join_file_spent:
  description: Whether C(join_file) still exists although the node has joined. You can then delete it.
  returned: success
  type: bool
join_marker:
  description:
    - The path of a file that marks a join as begun.
    - If you run the join yourself, create it first. Remove it once the join succeeds or is cleaned up.
  returned: success
  type: str
join_unfinished:
  description: Whether the file C(join_marker) exists, which means that a join was interrupted.
  returned: success
  type: bool
join_leftovers:
  description: The files to remove, with the kubelet stopped, before trying a join again.
  returned: success
  type: list
  elements: str
restart_required:
  description: The systemd units that have not started since their configuration changed, in order.
  returned: success
  type: list
  elements: str
  sample: [containerd, kubelet]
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
  description: The kubelet's health endpoint. Null when it is switched off.
  returned: success
  type: str
refresh_command:
  description:
    - A command that fetches the cluster's kubelet config again, and drops hand edits.
    - It is null unless you removed a setting and kubejoin could not find the cluster's value for it.
  returned: success
  type: list
  elements: str
"""
