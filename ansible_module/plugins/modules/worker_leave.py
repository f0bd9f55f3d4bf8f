"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_leave
short_description: Take a worker out of its cluster
version_added: 0.2.0
author: The kubejoin authors
description:
  - Drains the node, undoes its join and removes kubejoin's files. A second run changes nothing.
  - It needs no options, and refuses to run on a control-plane host.
  - The returned C(notes) say what remains on the machine.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.common.binary
  - kubejoin.kubeadm.common.root
  - kubejoin.kubeadm.flags.leave
  - kubejoin.kubeadm.request
seealso:
  - module: kubejoin.kubeadm.worker_sync_node
"""

EXAMPLES = r"""
- name: Leave the cluster
  kubejoin.kubeadm.worker_leave:
  register: left

- name: Delete the Node
  kubejoin.kubeadm.worker_sync_node:
    node_name: "{{ left.node_name }}"
    delete: true
    machine_id: "{{ left.machine_id | default(omit) }}"
    kubeconfig: /etc/kubernetes/admin.conf
  delegate_to: cp1
  when: left.needs_admin
"""

RETURN = r"""
steps:
  description: What the run did, as for M(kubejoin.kubeadm.worker_converge).
  returned: when the request was accepted
  type: list
  elements: dict
needs_admin:
  description: Whether the Node is left for an administrator to delete.
  returned: when the request was accepted
  type: bool
machine_id:
  description: The machine's ID, with which M(kubejoin.kubeadm.worker_sync_node) deletes this machine's Node.
  returned: when it is known
  type: str
node_name:
  description: The name of the Node.
  returned: when the node had joined
  type: str
"""
