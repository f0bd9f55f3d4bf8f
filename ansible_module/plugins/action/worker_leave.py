"""Runs `kubejoin leave` on the target."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..plugin_utils import cache
from ..plugin_utils.rolling_action import RollingAction

ALONE = "_kubejoin_alone"


class ActionModule(RollingAction):
    """The module worker_leave."""

    COMMAND = "leave"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Refuse before the host is contacted, if the role would remove another one too."""
        if self._task.args.get(ALONE) and (other := self._other_absent_host(task_vars or {})):
            return {
                "failed": True,
                "changed": False,
                "msg": f"worker_state is absent for more than one host of this play, such as {other}. "
                "Choose one with --limit. To remove them all, set `worker_leave_many: true`.",
            }
        return super().run(tmp, task_vars)

    def arguments(self) -> Mapping[str, Any]:
        """Leave out what only this plugin reads."""
        return {name: value for name, value in super().arguments().items() if name != ALONE}

    def update_cache(self, sent: tuple[Path, str] | None) -> None:
        """Remove the cached binary along with kubejoin's other files."""
        self._low_level_execute_command(cache.remove())

    def _other_absent_host(self, task_vars: Mapping[str, Any]) -> str | None:
        """`hostvars` lacks the variables of the play and the role, so this asks as the task itself would."""
        manager = self._task.get_variable_manager()
        for name in task_vars["ansible_play_hosts_all"]:
            if name == task_vars["inventory_hostname"]:
                continue
            variables = manager.get_vars(self.play(), manager._inventory.get_host(name), self._task)
            templar = self._templar.copy_with_new_env(available_variables=variables)
            if templar.template(variables["worker_state"]) == "absent":
                return str(name)
        return None
