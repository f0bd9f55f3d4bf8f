"""Asks a real kubelet whether it accepts a config and flags, without letting it start.

The kubelet validates everything it can before it takes its lock file, and that is made impossible.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("KUBEJOIN_CACHE") or _USER_CACHE / "kubejoin")
NOBODY = 65534
STOP = [
    "--container-runtime-endpoint=unix:///run/none.sock",
    "--tls-cert-file=/dev/null",
    "--tls-private-key-file=/dev/null",
    "--lock-file=/dev/null/stop",
]
HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}

Config = dict[str, Any]


@dataclass
class Trial:
    """What a kubelet is given."""

    config: Config
    flags: list[str]
    drop_in: Config | None = None

    def save(self, folder: Path, seen_at: Path) -> list[str]:
        """Write the files, and give the flags for a kubelet that finds that folder at `seen_at`."""
        (folder / "config.yaml").write_text(json.dumps(HEADER | self.config))
        if self.drop_in is None:
            return self.flags
        (folder / "drop-in.conf").write_text(json.dumps(HEADER | self.drop_in))
        return [*self.flags, f"--config-dir={seen_at}"]


def leave_the_network() -> None:
    """Start this script again in a network namespace with no interfaces."""
    if os.geteuid() != 0:
        raise SystemExit("run this as root: it works in a private network namespace")
    if "KUBEJOIN_OFFLINE" not in os.environ:
        command = ["unshare", "--net", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {"KUBEJOIN_OFFLINE": "1"})


class Kubelet:
    def __init__(self, binary: Path, scratch: Path) -> None:
        # The user nobody may be unable to reach the original.
        self._scratch = scratch
        self._binary = shutil.copy(binary, scratch / "kubelet")
        scratch.chmod(0o755)

    def run(self, *arguments: str, folder: Path = Path("/")) -> str:
        done = subprocess.run(
            [self._binary, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            cwd=folder,
            env={"GOMAXPROCS": "1", "GOGC": "off"},
            timeout=120,
            check=False,
        )
        return done.stdout.decode(errors="replace")

    def output(self, trial: Trial) -> str:
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            folder = Path(name)
            os.chown(folder, NOBODY, NOBODY)
            flags = trial.save(folder, seen_at=folder)
            printed = self.run(f"--config={folder}/config.yaml", *flags, *STOP, folder=folder)
            return printed + "".join(log.read_text() for log in folder.glob("kubelet.*"))

    def objection(self, trial: Trial) -> str | None:
        """The kubelet's reason for refusing or ignoring a setting, or None if it has none."""
        output = self.output(trial)
        if "unable to acquire file lock" in output and "lenient decoding" not in output:
            return None
        lines = [line for line in output.splitlines() if line.strip() and not line.startswith((" ", "\t"))]
        marks = ("lenient", "rror", "fail", "invalid", "unknown", "panic")
        telling = [line for line in lines if any(mark in line for mark in marks) and "eprecated" not in line]
        return (telling or lines or ["no output"])[0][:400]
