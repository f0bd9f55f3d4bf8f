"""Lets the hosts of a play take turns, and keeps the rest untouched once one has failed.

A role cannot set `serial`, and Ansible runs a task on every host whatever became of the earlier
ones. Each host's task is a process of its own, so they share a folder on the controller.
"""

from __future__ import annotations

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ansible import constants

if TYPE_CHECKING:
    from ansible.playbook.play import Play


class Turns:
    """One host's view of the turns in a play."""

    def __init__(self, play: Play, host: str) -> None:
        self._play, self._host = play, host
        # Ansible makes this folder for one run, and removes it afterwards.
        self._folder = Path(constants.DEFAULT_LOCAL_TMP) / f"kubejoin-{play._uuid}"
        self._folder.mkdir(exist_ok=True)
        self._failure = self._folder / f"{hashlib.sha256(host.encode()).hexdigest()}.failed"

    def play_has_batches(self) -> bool:
        """Tell whether the play's own `serial` says how many hosts go at once. 0 is Ansible's default."""
        return any(str(size) != "0" for size in self._play.serial or [])

    def failed_hosts(self) -> list[str]:
        """Name the other hosts whose failure stops this one."""
        if self._play.max_fail_percentage is not None and self.play_has_batches():
            return []
        return sorted(path.read_text() for path in self._folder.glob("*.failed") if path != self._failure)

    def record(self, *, has_failed: bool) -> None:
        """Note how this host's task has ended. A `rescue` that succeeds lifts its failure."""
        if has_failed:
            self._failure.write_text(self._host)
        else:
            self._failure.unlink(missing_ok=True)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait until no other host has its turn. Under the strategy `free`, `throttle` does not."""
        with (self._folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
