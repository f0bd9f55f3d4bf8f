"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_converge
short_description: Configure a worker, join it, restart what changed, and roll back what fails
version_added: 0.1.0
author: The kubejoin authors
description:
  - Runs C(kubejoin converge) on the target. A refused request changes nothing.
  - It checks the kubelet's health on every run, and undoes a change that the kubelet does not survive.
  - With C(root) it only writes files.
  - It returns all that M(kubejoin.kubeadm.worker_config) does, and the values below.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.request
options:
  join:
    description: Whether to join a node that has not joined.
    type: bool
    default: true
  restart:
    description: Whether to restart services on a joined node. If not, the restarts stay due.
    type: bool
    default: true
  refresh:
    description: Whether to run C(refresh_command) when there is one. That drops hand edits.
    type: bool
    default: false
  retry:
    description: Whether to try a change again that was rolled back on this node before.
    type: bool
    default: false
  token_follows:
    description:
      - On a node that needs a join, check the request without credentials and return C(needs_token).
      - Then create a token, and run the module again with C(join_command) and without this option.
    type: bool
    default: false
  join_timeout:
    description: Seconds after which C(kubeadm join) is stopped.
    type: int
    default: 600
  health_timeout:
    description: Seconds that a restarted kubelet has to become healthy.
    type: int
    default: 120
  health_period:
    description: Seconds for which it must then stay healthy.
    type: int
    default: 10
seealso:
  - module: kubejoin.kubeadm.worker_config
  - module: kubejoin.kubeadm.worker_token
"""

EXAMPLES = r"""
- name: Join a worker, or bring a joined one in line
  kubejoin.kubeadm.worker_converge:
    join_command: "{{ vault_join_command }}"
    kubelet_extra_config:
      maxPods: 200

- name: See what a request would restart
  kubejoin.kubeadm.worker_converge:
    request: "{{ worker_config }}"
  check_mode: true
  register: preview
"""

RETURN = r"""
steps:
  description:
    - What the run did, in order, with C(name), C(detail) and C(status).
    - The status is C(done), C(would) (in check mode), C(skipped), C(failed) or C(undone).
  returned: when the request was accepted
  type: list
  elements: dict
  sample: [{name: restart-kubelet, detail: restart kubelet, status: done}]
rolled_back:
  description: Whether this run undid its change.
  returned: when the request was accepted
  type: bool
in_sync:
  description: Whether the kubelet is healthy and runs what was asked.
  returned: when the request was accepted
  type: bool
needs_token:
  description: Whether C(token_follows) held back a join.
  returned: when the request was accepted
  type: bool
restart_required:
  description: The systemd units whose restart is still due. In check mode, those that would restart.
  returned: when the request was accepted
  type: list
  elements: str
joined:
  description: Whether the node has joined a cluster, as the run leaves it.
  returned: when the request was accepted
  type: bool
allocatable:
  description: The C(cpu) and C(memory) that the Node will report as its Allocatable.
  returned: when the machine's CPUs and memory are known
  type: dict
  sample: {cpu: 1930m, memory: 2972Mi}
request_digest:
  description: A digest of the request without its credentials.
  returned: when the request was accepted
  type: str
applied_request_digest:
  description: The digest of the request last applied before this run, or null.
  returned: when the request was accepted
  type: str
"""
