"""What `leave` takes away from a node that the real kubeadm has joined, with real mounts.

The fixture is one start of the rig for each release. Its script only records, and the tests judge.
"""

from typing import Any

import pytest

from harness.converge import KILLED, REFUSED, STEP_FAILED, node_names, response, run_script
from harness.worker import codes, messages

IO_FAILURE = 2
POD = "pods/0b7a3f0e-6c1d-4f0a-9a55-3c1f6f1e2d01"
VOLUMES = {
    "pv": f"{POD}/volumes/kubernetes.io~local-volume/my pv",
    "part": f"{POD}/volume-subpaths/pv/main/0",
    "global": "plugins/kubernetes.io/csi/disk/1/globalmount",
}
OPERATORS = [
    "/etc/kubernetes/manifests/README",
    "/etc/kubernetes/pki/etcd/peer.key",
    "/var/lib/etcd/member/db",
    "/var/lib/kubelet/config.json",
    "/var/lib/kubelet/seccomp/audit.json",
]
MOVED = {
    "ca_cert_path": "/keys/ca.crt",
    "kubelet_extra_arguments": ["--cert-dir=/keys", "--root-dir=/linked"],
    "kubelet_extra_config": {"authentication": {"x509": {"clientCAFile": "/keys/ca.crt"}}},
}


@pytest.fixture(scope="module", params=["1.25.3", "1.34.3"])
def runs(request: pytest.FixtureRequest, rig: Any, binary: Any) -> Any:
    mounts = "\n".join(f'volume {name} "$1/{path}"' for name, path in VOLUMES.items())
    script = f"""
        volume() {{ mkdir -p /disks/$1 "$2"; echo precious >/disks/$1/data; mount --bind /disks/$1 "$2"; }}
        # A running kubelet would unmount the volumes of a pod that it does not know.
        volumes() {{
            systemctl stop kubelet
            {mounts}
        }}
        look() {{
            find /etc/kubernetes /var/lib/{{etcd,kubelet}} /keys /data ! -type d ! -type s | sort >$1.files
            cat /disks/*/data >$1.data
            findmnt -rno TARGET | grep -E '/(pods|plugins)/' >$1.mounts || :
        }}
        mkdir -p /keys /data
        ln -s /data /linked

        join_afresh
        for path in {" ".join(OPERATORS)}; do install -D /dev/null $path; done
        volumes /var/lib/kubelet
        sleep 600 <"/var/lib/kubelet/{VOLUMES["pv"]}/data" &
        record busy leave --yes
        look busy
        kill $!
        record dry leave --yes --dry-run

        # It starts to use the volume only after the first look.
        use='(cd /var/lib/kubelet/{VOLUMES["global"]}; sleep 600 & echo $! >/late.pid)'
        with_fault '>systemctl stop' "$use" record late leave --yes
        look late
        kill "$(</late.pid)"

        # The table of mounts has this one only under another path.
        mkdir -p /alias /var/lib/kubelet/{POD}/hidden
        mount --bind /var/lib/kubelet /alias
        mount --make-rprivate /alias
        mount --bind /disks/pv /alias/{POD}/hidden
        record hidden leave --yes
        umount /alias/{POD}/hidden /alias

        wrapper=(strace -o /dev/null -P /etc/kubernetes/kubelet.conf -e 'inject=unlink,unlinkat:signal=KILL')
        record killed leave --yes --kubeconfig /rig/cp/admin.conf
        wrapper=()
        record left leave --yes --kubeconfig /rig/cp/admin.conf
        look left
        save_cluster left

        converge moved.join moved
        volumes /data
        record moved leave --yes --no-drain
        look moved
        record moved.again leave --yes /opt/requests/moved.json
    """
    requests = {"join": rig.credentials, "moved": rig.credentials | MOVED}
    return run_script(rig, binary, request.param, script, requests)


def test_a_busy_volume_is_refused(runs: Any) -> None:
    refused = response(runs, "busy", REFUSED)
    assert codes(refused, "error") == ["would-lose-data"]
    assert "my pv cannot be unmounted, since the process sleep" in messages(refused, "error")
    assert len(runs.text("busy.mounts").splitlines()) == len(VOLUMES)


def test_a_volume_that_becomes_busy_stops_the_reset(runs: Any) -> None:
    assert "globalmount stays mounted" in messages(response(runs, "late", STEP_FAILED), "error")
    gone = set(runs.text("busy.files").splitlines()) - set(runs.text("late.files").splitlines())
    assert gone == {f"/var/lib/kubelet/{VOLUMES[name]}/data" for name in ("pv", "part")}, "only unmounted"


def test_the_removal_stops_at_a_mount_that_it_had_not_seen(runs: Any) -> None:
    assert "busy" in messages(response(runs, "hidden", IO_FAILURE), "error")


@pytest.mark.parametrize("name", ["busy", "late", "left", "moved"])
def test_no_volume_loses_its_data(runs: Any, name: str) -> None:
    assert runs.text(f"{name}.data").split() == ["precious"] * len(VOLUMES)


def test_the_dry_run_names_the_operators_files(runs: Any) -> None:
    named = messages(response(runs, "dry"), "note")
    for name in "manifests", "pki/etcd", "/var/lib/etcd", "config.json", "seccomp":
        assert name in named


def test_only_the_operators_files_stay_also_after_a_kill(runs: Any) -> None:
    response(runs, "killed", KILLED)
    assert response(runs, "left")["membership"] == "bare"
    assert runs.text("left.files").splitlines() == OPERATORS
    assert (runs.text("left.mounts"), node_names(runs, "left")) == ("", [])


def test_keys_state_and_mounts_go_from_other_folders_without_a_request(runs: Any) -> None:
    response(runs, "moved.join")
    response(runs, "moved")
    assert runs.text("moved.files").splitlines() == OPERATORS
    assert runs.text("moved.mounts") == ""
    assert not response(runs, "moved.again")["changed"]
