"""A command that the role runs on one host at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .action import BinaryAction
from .turns import Turns

if TYPE_CHECKING:
    from ansible.playbook.play import Play

TURN = "_kubejoin_turn"


class RollingAction(BinaryAction):
    """With `_kubejoin_turn: ask`, all hosts run at once, and one that would change only answers `needs_turn`.

    The role then runs those with `_kubejoin_turn: take`, in order.
    """

    _turn_follows = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Run the task, unless it has to wait or an earlier host has failed."""
        task_vars = task_vars or {}
        turn = self._task.args.get(TURN)
        if not turn or self._task.check_mode or len(task_vars["ansible_play_hosts_all"]) == 1:
            return super().run(tmp, task_vars)

        turns = Turns(self.play(), task_vars["inventory_hostname"])
        if turn == "take":
            with turns.alone():
                return _refusal(turns) or self._run_and_record(turns, task_vars)
        if turns.play_has_batches():
            return _refusal(turns) or self._run_and_record(turns, task_vars)
        self._turn_follows = True
        return self._run_and_record(turns, task_vars)

    def arguments(self) -> Mapping[str, Any]:
        """Tell the binary whether to stop before a change."""
        arguments = {name: value for name, value in super().arguments().items() if name != TURN}
        return {**arguments, "_kubejoin_turn_follows": True} if self._turn_follows else arguments

    def play(self) -> Play:
        """Give the task's play. ansible-core 2.14 has no `get_play`."""
        parent = self._task._parent
        while not hasattr(parent, "_play"):
            parent = parent._parent
        return parent._play

    def _run_and_record(self, turns: Turns, task_vars: dict[str, Any]) -> dict[str, Any]:
        # A host that cannot be reached ends the task with an exception.
        has_failed = True
        try:
            result = super().run(None, task_vars)
            has_failed = bool(result.get("failed"))
        finally:
            turns.record(has_failed=has_failed)
        return result


def _refusal(turns: Turns) -> dict[str, Any] | None:
    failed = ", ".join(turns.failed_hosts())
    if not failed:
        return None
    return {
        "failed": True,
        "changed": False,
        "msg": f"This host was not touched, since the role failed on {failed}. "
        "Fix that and run again, or leave that host out with --limit.",
    }
