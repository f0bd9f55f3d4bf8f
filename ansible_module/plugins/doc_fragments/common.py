"""What the documentation of the modules that run the binary shares."""


class ModuleDocFragment:
    """Ansible's entry point."""

    DOCUMENTATION = r"""
options:
  root:
    description: Read and write only below this folder of the target, as when building an image.
    type: path
attributes:
  check_mode:
    description: Can predict its changes without making them.
    support: full
  diff_mode:
    description: Shows what it changes, with tokens hidden on both sides.
    support: full
  async:
    description: Can run with the C(async) keyword.
    support: none
notes:
  - The module is a static binary. The target needs Linux and a POSIX shell, but no Python.
  - It is the file that C(KUBEJOIN_BIN) names on the controller, else the one packaged for the
    target's architecture, else C(kubejoin) on the controller's C(PATH), else on the target's.
"""
