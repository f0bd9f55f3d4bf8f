"""Starts a containerd on given config files, without a network, and says what it made of them."""

import functools
import json
import re
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from harness.machine import CACHE, SYSTEM_PATH, need_path, need_programs, run_offline

PROGRAMS = ["system", "containerd-1.7", "containerd-2"]
RUNC_SHIM = "io.containerd.runc.v2"

# The daemon ends with its PID namespace. The request is a gRPC frame with `verbose: true`.
START = r"""
set -e
cd "$1"
mount --bind "$2" "$(command -v containerd)"
mount --bind etc /etc
for folder in /run /opt /var/lib; do mount -t tmpfs tmpfs $folder; done
containerd config dump >dump.toml || true
: >log
containerd 2>log &
until grep -q 'successfully booted' log; do kill -0 $! || exit 0; sleep 0.02; done
until printf '\0\0\0\0\2\10\1' | curl --silent --include --output status --http2-prior-knowledge \
  --unix-socket /run/containerd/containerd.sock --header 'content-type: application/grpc' --data-binary @- \
  http://localhost/runtime.v1.RuntimeService/Status && ! grep -qa 'server is not initialized' status
do sleep 0.02; done
"""


@dataclass(frozen=True)
class Cri:
    """`handlers` has the shim and the cgroup driver of each."""

    default: str
    handlers: dict[str, tuple[str, str]]
    pause_image: str | None

    @property
    def shim(self):
        return self.handlers[self.default][0]

    @property
    def driver(self):
        return self.handlers[self.default][1]


@dataclass(frozen=True)
class Run:
    """`served` is None where the daemon stops or has no CRI, and `dumped` where `config dump` fails."""

    served: Cri | None
    dumped: Cri | None
    ignores_cri_keys: bool


def program(name):
    need_programs("containerd", "curl")
    if name == "system":
        return Path(shutil.which("containerd", path=SYSTEM_PATH))
    return need_path(CACHE / name / "usr/bin/containerd")


@functools.cache
def version(name):
    return subprocess.check_output([program(name), "--version"], text=True).split()[2].removeprefix("v")


@functools.cache
def default_config(name):
    return run_offline([program(name), "config", "default"]).stdout


def in_namespaces(script, *arguments):
    isolate = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    return run_offline([*isolate, "sh", "-c", script, "sh", *arguments], timeout=120)


def write_config(root, files):
    for name, text in files.items():
        path = root / "etc/containerd" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def record_as_installed(root, name):
    """Under `--root`, kubejoin learns the version from the package."""
    (root / "var/lib/dpkg").mkdir(parents=True)
    package = f"Package: containerd\nStatus: install ok installed\nVersion: {version(name)}\n"
    (root / "var/lib/dpkg/status").write_text(package)


def run(name, files):
    return _run(name, tuple(sorted(files.items())))


@functools.cache
def _run(name, files):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_config(folder, dict(files))
        in_namespaces(START, folder, program(name))
        status = (folder / "status").read_text(errors="replace") if (folder / "status").exists() else ""
        dump, log = (folder / "dump.toml").read_text(), (folder / "log").read_text()
    ignored = re.findall(r'Ignoring unknown key.* key="?(\w+).* plugin=io.containerd.grpc.v1.cri', log)
    return Run(_served(status), _dumped(dump), bool({"sandbox_image", "containerd"} & set(ignored)))


def _handlers(tables, type_key):
    def driver(options):
        is_systemd = any(value is True for key, value in options.items() if key.lower() == "systemdcgroup")
        return "systemd" if is_systemd else "cgroupfs"

    return {name: (table[type_key], driver(table.get("options") or {})) for name, table in tables.items()}


def _served(status):
    """2.x does not tell its pause image here."""
    start = status.find('{"containerd":')
    if start < 0:
        return None
    config = json.JSONDecoder().raw_decode(status[start:])[0]
    handlers = _handlers(config["containerd"]["runtimes"], "runtimeType")
    return Cri(config["containerd"]["defaultRuntimeName"], handlers, config.get("sandboxImage"))


def _dumped(dump):
    plugins = tomllib.loads(dump).get("plugins", {})
    if "io.containerd.cri.v1.runtime" in plugins:
        runtime = plugins["io.containerd.cri.v1.runtime"]["containerd"]
        image = plugins["io.containerd.cri.v1.images"]["pinned_images"]["sandbox"]
    elif cri := plugins.get("io.containerd.grpc.v1.cri"):
        runtime, image = cri["containerd"], cri["sandbox_image"]
    else:
        return None
    # 1.x makes a handler of this table only when it starts.
    if runtime.get("default_runtime", {}).get("runtime_type"):
        runtime["runtimes"]["default"] = runtime["default_runtime"]
        runtime["default_runtime_name"] = "default"
    return Cri(runtime["default_runtime_name"], _handlers(runtime["runtimes"], "runtime_type"), image)
