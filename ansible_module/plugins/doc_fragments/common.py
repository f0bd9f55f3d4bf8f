"""What the documentation of the modules shares."""


class ModuleDocFragment:
    """Ansible's entry point."""

    DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Can predict its changes without making them.
    support: full
  diff_mode:
    description: Shows the files that it changes, with tokens and passwords hidden.
    support: none
  async:
    description: Can run with the C(async) keyword.
    support: none
"""

    BINARY = r"""
options: {}
notes:
  - The target needs Linux and a POSIX shell, but no Python. The module runs kubejoin, a static binary, there.
  - It uses the first of these that exists. The file that C(KUBEJOIN_BIN) names on the controller, the binary
    packed in the collection, C(kubejoin) on the controller's C(PATH), and C(kubejoin) on the target's.
    On the target it also looks in the usual folders that sudo leaves out, such as C(/usr/local/bin).
  - A token is never on a command line. With pipelining it reaches kubejoin on standard input, and otherwise
    in a temporary file that is deleted after the task.
  - M(kubejoin.kubeadm.worker_converge) keeps a copy in C(/var/cache/kubejoin) on the target, so that later
    tasks need not send it. M(kubejoin.kubeadm.worker_leave) removes that copy.
"""

    ROOT = r"""
options:
  root:
    description: A folder on the target to use in place of C(/), as when you build an image.
    type: path
"""
