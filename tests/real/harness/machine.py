"""Where things are on this machine, and what it lets the tests do."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[3]
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("KUBEJOIN_CACHE") or _USER_CACHE / "kubejoin")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CGROUP_VERSION = 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1
NEEDS_CGROUP_V1 = "this machine has cgroup v2, on which no kubelet before 1.19 starts"

_RELEASES = [line.split() for line in (REPO / "tests/real/releases.txt").read_text().splitlines()]
RELEASES = [words[0] for words in _RELEASES if words and not words[0].startswith("#")]


def minor(version):
    return int(version.split(".")[1])


def every_release(quick):
    """Test parameters for all releases. Those not in `quick` run with --full only."""
    return [pytest.param(name, marks=() if name in quick else pytest.mark.full) for name in RELEASES]


def cannot_run(reason):
    """Leave the test out, saying why. The summary lists it, and in CI it is a failure."""
    pytest.skip(reason)


def need_cgroups_for(version):
    """No setup can change the machine's cgroups, so these tests are listed but do not fail CI."""
    if CGROUP_VERSION == 2 and minor(version) < 19:
        cannot_run(NEEDS_CGROUP_V1)


def need_programs(*names):
    missing = [name for name in names if not shutil.which(name, path=SYSTEM_PATH)]
    if missing:
        cannot_run(f"{', '.join(missing)} not installed: run scripts/setup")


def need_path(path):
    if not path.exists():
        cannot_run(f"{path} is missing: run scripts/setup (with --full for the full suite)")
    return path


@functools.cache
def _namespace_fault():
    if os.geteuid() != 0:
        return "real programs run in private namespaces, and making those needs root"
    command = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true"]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"this machine allows no private namespaces: {probe.stderr.strip()}" if probe.returncode else None


def need_namespaces():
    if fault := _namespace_fault():
        cannot_run(fault)


def clean_environment(extra=None):
    """No proxy, kubeconfig or KUBEJOIN_BIN of the developer's reaches a program under test."""
    base = {"PATH": SYSTEM_PATH, "HOME": str(Path.home()), "LANG": "C.UTF-8"}
    return base | {name: str(value) for name, value in (extra or {}).items()}


def run_offline(command, *, env=None, check=True, timeout=300, **options):
    """subprocess.run with loopback as the only network, a clean environment and captured text."""
    need_namespaces()
    need_programs("ip")
    isolate = ["unshare", "--net", "sh", "-c", f'PATH={SYSTEM_PATH} ip link set lo up && exec "$@"', "sh"]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [*isolate, *map(str, command)],
        env=clean_environment(env),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )
    if check and done.returncode:
        pytest.fail(f"{command[0]} exited {done.returncode}\n{done.stdout}\n{done.stderr}")
    return done
