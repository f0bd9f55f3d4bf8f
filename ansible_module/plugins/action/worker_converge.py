"""Runs `kubejoin converge` on the target."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils import cache
from ..plugin_utils.rolling_action import RollingAction


class ActionModule(RollingAction):
    """The module worker_converge."""

    COMMAND = "converge"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Add whether this is check mode: `ansible_check_mode` misses the `check_mode` keyword."""
        return {**super().run(tmp, task_vars), "check_mode": bool(self._task.check_mode)}

    def update_cache(self, sent: tuple[Path, str] | None) -> None:
        """Cache the binary. Where that fails, the next task sends it again."""
        if sent:
            self._low_level_execute_command(cache.store(*sent))
