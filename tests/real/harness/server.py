"""A daemon that a test starts from a shell in its private namespaces, and that ends with them."""

import shlex
from pathlib import Path


class Server:
    """`start` and `stop` are shell commands. The daemon logs `ready` once it listens."""

    def __init__(self, folder: Path, command: list[str | Path], ready: str) -> None:
        self._log, self._ready = folder / "log", ready
        log, pid = shlex.quote(str(self._log)), shlex.quote(str(folder / "pid"))
        self.start = f"""
            : >{log}
            {shlex.join(map(str, command))} </dev/null >>{log} 2>&1 &
            echo $! >{pid}
            until grep -q {shlex.quote(ready)} {log}; do
              kill -0 $! || {{ cat {log} >&2; exit 1; }}
              sleep 0.02
            done
        """
        self.stop = f"kill $(cat {pid})"

    @property
    def log(self) -> str:
        """What it has logged since it was last ready."""
        return self._log.read_text().partition(self._ready)[2].partition("\n")[2]
