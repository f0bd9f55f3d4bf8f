"""Documentation only: the action plugin of the same name runs the kubejoin binary."""

DOCUMENTATION = r"""
module: worker_converge
short_description: Configure a worker, join it, restart what changed, and roll back what fails
version_added: 0.1.0
author: The kubejoin authors
description:
  - Checks the options against the node's Kubernetes release. If a check fails, nothing is changed.
  - Then writes the files, and joins the node or restarts the services whose files changed.
  - It checks the kubelet's health on every run, and undoes a change that breaks the kubelet.
  - With C(root) it only writes files.
  - It returns all that M(kubejoin.kubeadm.worker_config) does, and the values below.
extends_documentation_fragment:
  - kubejoin.kubeadm.common
  - kubejoin.kubeadm.common.binary
  - kubejoin.kubeadm.common.root
  - kubejoin.kubeadm.drain
  - kubejoin.kubeadm.request
options:
  join:
    description: Whether to join a node that has not joined.
    type: bool
    default: true
  restart:
    description: Whether to restart services on a joined node. If not, C(restart_required) lists those due.
    type: bool
    default: true
  refresh:
    description:
      - Whether to fetch the cluster's kubelet config again, where a removed setting needs that.
      - This runs the returned C(refresh_command), and drops hand edits of the kubelet's config.
    type: bool
    default: false
  retry:
    description: Whether to try a change again that was rolled back on this node before.
    type: bool
    default: false
  token_follows:
    description:
      - Set this if your playbook creates a token only when one is needed.
      - On a node that has not joined, the module then only checks the options, and returns C(needs_token).
        Create a token, and run the module again with C(join_command) and without this option.
      - In check mode it also lists the steps of the join, with no token.
    type: bool
    default: false
  admin_follows:
    description:
      - Set this if your playbook runs M(kubejoin.kubeadm.worker_sync_node) whenever C(needs_admin) is true.
      - The module then does not warn of labels and taints that only an administrator may set.
    type: bool
    default: false
  kubeconfig:
    description: An administrator's kubeconfig on the target. Without it the node uses its own credentials.
    type: path
  drain:
    description: Whether to drain the node before a change that its pods would not survive.
    type: bool
    default: false
  upgrade:
    description: Whether to run C(kubeadm upgrade node), once for each version of kubeadm.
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
attributes:
  diff_mode:
    support: full
seealso:
  - module: kubejoin.kubeadm.worker_config
  - module: kubejoin.kubeadm.worker_token
"""

EXAMPLES = r"""
- name: Join a worker, or update a joined one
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
  description: With C(token_follows), whether the node needs a token to join.
  returned: when the request was accepted
  type: bool
needs_admin:
  description: Whether the Node needs a change that only an administrator may make.
  returned: when the request was accepted
  type: bool
node_name:
  description: The name of the node's Node object.
  returned: when the request was accepted
  type: str
check_mode:
  description: Whether the task ran in check mode, by C(--check) or by the C(check_mode) keyword.
  returned: always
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
request_digest:
  description: A digest of the request without its credentials.
  returned: when the request was accepted
  type: str
applied_request_digest:
  description: The digest of the request last applied before this run, or null.
  returned: when the request was accepted
  type: str
"""
