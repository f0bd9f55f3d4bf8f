"""Runs `kubejoin leave` on the target."""

from __future__ import annotations

from pathlib import Path

from ..plugin_utils import cache
from ..plugin_utils.action import RequestAction


class ActionModule(RequestAction):
    """The module worker_leave."""

    COMMAND = "leave"

    def update_cache(self, sent: tuple[Path, str] | None) -> None:
        """Remove the cached binary along with kubejoin's other files."""
        self._low_level_execute_command(cache.remove())
