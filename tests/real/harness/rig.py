"""Runs a script in the join rig and reads back what it recorded."""

import json
import shutil
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.machine import (
    CACHE,
    REPO,
    clean_environment,
    need_cgroups_for,
    need_namespaces,
    need_path,
    need_programs,
)

JOIN_RIG = REPO / "tests/real/rig/join-rig"
ADDRESS = "127.0.0.1:6443"
TOKEN = "abcdef.0123456789abcdef"

# Files for a node that becomes Ready, and whose status can be clean.
STEADY_NODE = {
    # The runtime is not Ready without a network configuration. No pod uses it.
    "/etc/cni/net.d/10-rig.conflist": {
        "cniVersion": "0.4.0",
        "name": "rig",
        "plugins": [{"type": "loopback"}],
    },
    # The rig gives the kubelet these anyway, and a flag that no file has is drift.
    "/etc/default/kubelet": 'KUBELET_EXTRA_ARGS="--cgroups-per-qos=false --enforce-node-allocatable="\n',
}

CONTAINERD_CONFIG = "/etc/containerd/config.toml"
SYSTEMD_DRIVER = """
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options.SystemdCgroup = true
"""
# Files for a containerd with its own default driver, cgroupfs, whatever the cluster's is.
STOCK_RUNTIME = {CONTAINERD_CONFIG: (REPO / "tests/real/rig/containerd.toml").read_text()}


@dataclass
class Snapshot:
    """What `rig-snapshot NAME` saw."""

    directory: Path

    @property
    def configz(self):
        return json.loads(self.text("configz.json"))

    @property
    def node(self):
        return json.loads(self.text("node.json"))

    @property
    def argv(self):
        return self.text("kubelet.argv").splitlines()

    def text(self, name):
        return (self.directory / name).read_text()


@dataclass
class Run:
    """One finished script. Names are of files that it wrote in its working directory."""

    directory: Path

    @property
    def status(self):
        return int(self.text("script.exit"))

    @property
    def log(self):
        return self.text("script.log")

    def text(self, name):
        return (self.directory / name).read_text(errors="replace")

    def json(self, name):
        return json.loads(self.text(name))

    def snapshot(self, name):
        return Snapshot(self.directory / name)

    def tail(self, name, lines=25):
        found = self.text(name).splitlines()[-lines:] if (self.directory / name).exists() else []
        return "\n".join([f"--- {self.directory / name}", *(line[:400] for line in found)])


# A rare race as kubelet 1.34.3 starts. systemd would start it again, and the rig does not.
KUBELET_RACE = "fatal error: concurrent map"


class Rig:
    def __init__(self, scratch):
        need_namespaces()
        need_programs("etcd", "containerd", "ctr", "ip", "curl", "jq", "openssl")
        self._scratch = scratch
        self._environment = {"RIG_CA_DIR": CACHE / "rig-ca", "RIG_SHARE": f"{REPO}:{CACHE}:{scratch}"}
        ca_hash = subprocess.check_output(
            [JOIN_RIG, "--ca-hash"], env=clean_environment(self._environment), text=True
        )
        self.credentials = {
            "controller_address": ADDRESS,
            "token": TOKEN,
            "discovery_token_hash": ca_hash.strip(),
        }

    def run(self, version, script, **options):
        """Run `script` under `bash -euxo pipefail` on a bare node, and fail the test if it fails."""
        need_cgroups_for(version)
        run = self._attempt(version, script, **options)
        if KUBELET_RACE in run.tail("kubelet.log", 10**6):
            warnings.warn(f"kubelet {version} crashed by itself, so the script ran again", stacklevel=2)
            run = self._attempt(version, script, **options)
        if run.status:
            logs = f"{run.tail('script.log', 60)}\n{run.tail('kubelet.log', 10)}"
            pytest.fail(f"the script exited {run.status}\n{logs}", pytrace=False)
        return run

    def _attempt(
        self, version, script, *, files=None, env=None, swap=False, cluster_kubelet=None, timeout=300
    ):
        need_path(CACHE / "k8s" / version / "bin/kubeadm")
        work = Path(tempfile.mkdtemp(prefix=f"rig-{version}-", dir=self._scratch))
        (work / "tree").mkdir()
        (work / "script").write_text(script)
        for path, content in (_runtime_files(version, cluster_kubelet or {}) | (files or {})).items():
            _place(work / "tree" / path.lstrip("/"), content)
        cluster_fields = (f"{key}: {json.dumps(value)}" for key, value in (cluster_kubelet or {}).items())
        settings = {
            "RIG_TIMEOUT": timeout,
            "RIG_SWAP": "1" if swap else "",
            "RIG_CLUSTER_KUBELET": "\n".join(cluster_fields),
        }
        rig = subprocess.run(
            [JOIN_RIG, CACHE / "k8s", version, work / "tree", work / "out", work / "script"],
            env=clean_environment(self._environment | settings | (env or {})),
            capture_output=True,
            text=True,
            check=False,
        )
        run = Run(work / "out")
        if rig.returncode:
            pytest.fail(
                f"the rig did not start: {rig.stderr}\n{run.tail('control-plane.log')}", pytrace=False
            )
        return run


def _runtime_files(version: str, cluster_kubelet: dict) -> dict[str, str]:
    """containerd gets the cluster's cgroup driver, since kubejoin refuses a join with two."""
    of_kubeadm = "systemd" if int(version.split(".")[1]) >= 21 else "cgroupfs"
    if cluster_kubelet.get("cgroupDriver", of_kubeadm) == "systemd":
        return {CONTAINERD_CONFIG: STOCK_RUNTIME[CONTAINERD_CONFIG] + SYSTEMD_DRIVER}
    return STOCK_RUNTIME


def _place(target, content):
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        (shutil.copytree if content.is_dir() else shutil.copy)(content, target)
    else:
        target.write_text(content if isinstance(content, str) else json.dumps(content))
