"""The options of the modules that drain a node."""


class ModuleDocFragment:
    """Ansible's entry point."""

    DOCUMENTATION = r"""
options:
  drain_timeout:
    description: Seconds to wait for a drain.
    type: int
    default: 300
  force:
    description: Whether a drain may evict pods that no controller would create again.
    type: bool
    default: false
  delete_emptydir_data:
    description: Whether a drain may evict pods with an C(emptyDir) volume, whose data is then lost.
    type: bool
    default: false
"""
