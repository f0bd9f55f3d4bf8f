"""Runs `kubejoin converge` on the target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils.action import RequestAction

# Its code also stands for changes that worker_sync_node does not make, so the text decides.
NEEDS_ADMIN = "only an administrator may make"


class ActionModule(RequestAction):
    """The module worker_converge."""

    COMMAND = "converge"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Add whether this is check mode: `ansible_check_mode` misses the `check_mode` keyword."""
        result = super().run(tmp, task_vars)
        if result.get("needs_admin") and boolean(self._task.args.get("admin_follows", False)):
            result["warnings"] = [warning for warning in result["warnings"] if NEEDS_ADMIN not in warning]
        return {**result, "check_mode": bool(self._task.check_mode)}

    def arguments(self) -> Mapping[str, Any]:
        """Leave out `admin_follows`, which only decides what Ansible prints."""
        return {name: value for name, value in super().arguments().items() if name != "admin_follows"}
