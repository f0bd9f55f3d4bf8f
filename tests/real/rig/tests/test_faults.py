"""Kills and failures, injected with strace at every system call that changes the disk."""

import json
import os
import shutil
import subprocess
from collections import Counter

import pytest

from harness.machine import need_namespaces, need_programs
from harness.worker import kubelet

CALLS = "mkdir,openat,write,fchmod,chmod,fsync,rename,renameat,renameat2,unlink,flock"
TOKEN = "abcdef.0123456789abcdef"
JOIN = {"controller_address": "192.0.2.1", "token": TOKEN, "discovery_token_hash": "ab" * 32}
CONFIG, FLAGS = "var/lib/kubelet/config.yaml", "var/lib/kubelet/kubeadm-flags.env"
JOINED = {
    "etc/kubernetes/kubelet.conf": "users:\n- user:\n    client-certificate-data: eA==\n",
    CONFIG: "cgroupDriver: systemd\nkind: KubeletConfiguration\nmaxPods: 200\n",
    FLAGS: 'KUBELET_KUBEADM_ARGS="--registry-burst=12"\n',
}
RUNTIME = {"etc/containerd/config.toml": "version = 2\n"}


def on(version, max_pods, **more):
    return (
        {"kubernetes_version": version, "kubelet_extra_arguments": {"v": max_pods}}
        | kubelet(maxPods=max_pods)
        | more
    )


# The node's files, the requests applied before, and the one that is disturbed. None stands for rollback.
SCENARIOS = {
    "first": (RUNTIME, [], JOIN | on("1.34", 57, configure_runtime=True, pause_image="a.example/pause:1")),
    "adopt": (JOINED, [], on("1.29", 57)),
    "change": (JOINED, [on("1.29", 57)], on("1.29", 61)),
    "flags-to-patch": (JOINED, [on("1.24", 57)], on("1.25", 61)),
    "patch-to-drop-in": (JOINED, [on("1.29", 57)], on("1.30", 61)),
    "rollback": (JOINED, [on("1.29", 57), on("1.30", 61)], None),
}


class Node:
    def __init__(self, binary, root):
        self.binary, self.root = binary, root

    def command(self, request):
        return [self.binary, "apply" if request else "rollback", "--root", self.root, "--output", "json"]

    def run(self, request, wrapper=(), **options):
        command = [*wrapper, *self.command(request)]
        return subprocess.run(command, input=json.dumps(request), text=True, capture_output=True, **options)

    def converge(self, request):
        done = self.run(request)
        assert done.returncode == 0, done.stdout

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {
            str(path.relative_to(self.root)): path.read_text() for path in paths if path.name != "record.json"
        }

    def copy(self, root):
        shutil.rmtree(root, ignore_errors=True)
        return Node(self.binary, shutil.copytree(self.root, root))


def prepared(binary, root, scenario):
    files, earlier, request = SCENARIOS[scenario]
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    node = Node(binary, root)
    for step in earlier:
        node.converge(step)
    return node, request


def points(trace):
    """Each call but the planning's reads, as its name and its number among those of that name."""
    seen, writing = Counter(), False
    for line in trace.splitlines():
        call = line.partition("(")[0]
        seen[call] += 1
        writing |= "O_CREAT" in line
        if (writing or call != "openat") and call in CALLS.split(",") and not line.startswith("write(1,"):
            yield call, seen[call]


RARER = [pytest.param(f"error={name}", marks=pytest.mark.full) for name in ("EROFS", "EACCES")]


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC", *RARER])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_fault_at_any_point_loses_nothing(binary, tmp_path, scenario, fault):
    need_programs("strace")
    start, request = prepared(binary, tmp_path / "start", scenario)
    whole = start.copy(tmp_path / "whole")
    strace = ["strace", "-qq", "-o", tmp_path / "trace", "-e", f"trace={CALLS}"]
    assert whole.run(request, strace).returncode == 0
    before, after = start.files(), whole.files()
    tried = list(points((tmp_path / "trace").read_text()))
    assert len(tried) > 20
    print(f"{len(tried)} points")

    for call, number in tried:
        node = start.copy(tmp_path / "node")
        done = node.run(request, [*strace, "-e", f"inject={call}:{fault}:when={number}"], umask=0)
        assert done.returncode in ([-9] if "KILL" in fault else [0, 2]), (call, number, done.stdout)
        for path, text in node.files().items():
            assert path.endswith(".kubejoin-new") or text in (before.get(path), after.get(path)), (
                call,
                number,
            )
            assert TOKEN not in text or (node.root / path).stat().st_mode & 0o077 == 0, (call, number)
        node.converge(request)
        assert node.files() == after, (call, number)
        if scenario != "first":
            # What the cluster had must still be known, and so must what to roll back to.
            if request:
                undone = node.copy(tmp_path / "undone")
                undone.converge(None)
                assert undone.files() == before, (call, number)
            node.converge({"kubernetes_version": "1.30"})
            assert node.files() == JOINED, (call, number)


def test_runs_at_once_take_turns(binary, tmp_path):
    node, _ = prepared(binary, tmp_path / "node", "adopt")
    runs = []
    for max_pods in range(1, 17):
        (tmp_path / str(max_pods)).write_text(json.dumps(on("1.29", max_pods)))
        runs.append(
            subprocess.Popen([*node.command(True), tmp_path / str(max_pods)], stdout=subprocess.DEVNULL)
        )
    assert [run.wait() for run in runs] == [0] * 16
    winner = node.files()[FLAGS].split("--v=")[1].strip('"\n')
    assert f"maxPods: {winner}\n" in node.files()[CONFIG]
    node.converge({"kubernetes_version": "1.29"})
    assert node.files() == JOINED


@pytest.mark.parametrize(
    ("spoil", "repair", "cause"),
    [
        ("cat /dev/zero >$0/filler 2>&- || :", "rm $0/filler", "No space left"),
        ("mount -o remount,ro $0", "mount -o remount,rw $0", "Read-only"),
    ],
)
def test_a_real_full_or_read_only_disk_changes_nothing(binary, tmp_path, spoil, repair, cause):
    need_namespaces()
    node, request = prepared(binary, tmp_path / "node", "change")
    (tmp_path / "disk").mkdir()
    (tmp_path / "request").write_text(json.dumps(request))
    script = f"""
        mount -t tmpfs -o size=256k tmpfs $0 && cp -a $1/. $0
        {spoil}
        $2 apply --root $0 $3 || echo "status $?"
        {repair}
        diff -r $0 $1
        $2 apply --root $0 $3 && grep maxPods $0/{CONFIG}
    """
    command = [
        "unshare",
        "--mount",
        "sh",
        "-ec",
        script,
        tmp_path / "disk",
        node.root,
        binary,
        tmp_path / "request",
    ]
    done = subprocess.run(command, text=True, capture_output=True, check=True)
    assert cause in done.stderr
    assert done.stdout.startswith("status 2\n")
    assert done.stdout.endswith("maxPods: 61\n")


def test_a_replaced_file_keeps_its_owner_mode_label_and_link(binary, tmp_path):
    need_namespaces()
    node, request = prepared(binary, tmp_path / "node", "change")
    real, label = node.root / "real.yaml", b"system_u:object_r:container_var_lib_t:s0\0"
    (node.root / CONFIG).rename(real)
    (node.root / CONFIG).symlink_to("/real.yaml")
    os.chown(real, 123, 456)
    real.chmod(0o640)
    os.setxattr(real, "security.selinux", label)
    node.converge(request)
    assert "maxPods: 61" in real.read_text()
    assert (real.stat().st_uid, real.stat().st_gid, real.stat().st_mode & 0o777) == (123, 456, 0o640)
    assert os.getxattr(real, "security.selinux") == label
