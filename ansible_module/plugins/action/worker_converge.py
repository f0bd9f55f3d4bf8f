"""Runs `kubejoin converge` on the target."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.action import RequestAction


class ActionModule(RequestAction):
    """The module worker_converge."""

    COMMAND = "converge"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Add whether this is check mode: `ansible_check_mode` misses the `check_mode` keyword."""
        return {**super().run(tmp, task_vars), "check_mode": bool(self._task.check_mode)}
