"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_info
short_description: Read a worker's Kubernetes release, runtime and join state
version_added: 0.1.0
author: The kubejoin authors
description:
  - Returns what kubejoin reads from a node before it checks a request. It changes nothing.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.common.binary
  - kubejoin.kubeadm.common.root
seealso:
  - module: kubejoin.kubeadm.worker_config
"""

EXAMPLES = r"""
- name: Read the node
  kubejoin.kubeadm.worker_info:
  register: node

- name: Show its release
  ansible.builtin.debug:
    var: node.host_facts.kubernetes_version
"""

RETURN = r"""
host_facts:
  description:
    - What was read. A fact that cannot be read is left out.
    - C(kubernetes_version) is kubeadm's version, so it is left out if kubeadm is not installed.
    - A running machine also has C(hostname), C(cpus), C(memory), C(numa_nodes) and C(addresses).
    - C(runtime_version) is the container runtime's version.
  returned: success
  type: dict
  sample: {kubernetes_version: 1.34.3, kubelet_version: 1.34.3, joined: true, swap: false}
check_mode:
  description: Whether the task ran in check mode, by C(--check) or by the C(check_mode) keyword.
  returned: always
  type: bool
join_marker:
  description: The path of the file that marks a join as begun.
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
health_url:
  description: The kubelet's health endpoint. Null when it is switched off.
  returned: success
  type: str
"""
