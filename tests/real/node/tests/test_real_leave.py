"""`leave` beside a running pod whose volume is in use. One test, since each step needs the last."""

import json
from pathlib import Path
from typing import Any

from harness.front_ends import Command
from harness.node import eventually
from harness.worker import codes, messages

CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "volumeMode": "Filesystem"}
ON_WORKER = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["worker"]}
VOLUME = CLAIM | {
    "capacity": {"storage": "1Gi"},
    "local": {"path": "/srv/disk"},
    "claimRef": {"namespace": "default", "name": "data"},
    "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [ON_WORKER]}]}},
}
POD = {
    "nodeName": "worker",
    "tolerations": [{"operator": "Exists"}],
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    "containers": [
        {
            "name": "main",
            "image": "localhost/busybox:rig",
            "imagePullPolicy": "Never",
            "volumeMounts": [
                {"name": "data", "mountPath": "/data"},
                {"name": "data", "mountPath": "/part", "subPath": "part"},
            ],
        }
    ],
}
CHECKSUMS = "find /srv/disk /var/lib/etcd /var/lib/kubelet/config.json -type f -exec sha256sum {} + | sort"


def create(node: Any, path: str, name: str, spec: dict[str, Any]) -> None:
    body = json.dumps({"metadata": {"name": name}, "spec": spec})
    made = node.api(f"/api/v1/{path}", "-H", "Content-Type: application/json", "-d", body)
    assert made["kind"] != "Status", made


def start_pod_with_volume(node: Any) -> None:
    create(node, "persistentvolumes", "data", VOLUME)
    claim = CLAIM | {"volumeName": "data", "resources": {"requests": {"storage": "1Gi"}}}
    create(node, "namespaces/default/persistentvolumeclaims", "data", claim)
    create(node, "namespaces/default/pods", "writer", POD)
    running = "test $(pgrep -cfx 'sleep 2147483647') = 2"
    eventually(lambda: node.run(running, check=False).returncode == 0, "the pod and its sandbox run", 600)


def leave(node: Any) -> tuple[int, dict[str, Any]]:
    done = node.run("kubejoin leave --yes --no-drain --output json", check=False)
    return done.returncode, json.loads(done.stdout)


def test_leave_beside_a_busy_volume_loses_no_byte(node: Any, binary: Path) -> None:
    node.reset()
    joined = Command(node, binary).converge({}, join=True)
    assert joined.ok, joined
    node.run("""
        mkdir -p /srv/disk/part /var/lib/etcd/member
        for file in /srv/disk/{data,part/data} /var/lib/etcd/member/db; do
            head -c 65536 /dev/urandom >$file
        done
        echo '{}' >/var/lib/kubelet/config.json
    """)
    start_pod_with_volume(node)
    before, processes = node.run(CHECKSUMS).stdout, node.pod_processes()
    node.run("""
        file=$(echo /var/lib/kubelet/pods/*/volumes/*local-volume/data/data)
        systemd-run --unit=backup --service-type=exec --property=StandardInput=file:$file sleep 3600
    """)

    status, refused = leave(node)
    assert (status, codes(refused, "error")) == (1, ["would-lose-data"]), refused
    assert "sleep" in messages(refused, "error")
    assert (node.run(CHECKSUMS).stdout, node.pod_processes()) == (before, processes)

    node.run("systemctl stop backup")
    status, left = leave(node)
    assert (status, left["membership"]) == (0, "bare"), left
    assert node.run(CHECKSUMS).stdout == before
    assert node.run("ctr --namespace k8s.io containers list --quiet").stdout == ""
    assert node.run("pgrep -fx 'sleep 2147483647'", check=False).stdout == ""
    assert "/var/lib/kubelet" not in node.run("cat /proc/self/mountinfo").stdout
    assert node.run("find /var/lib/kubelet ! -type d").stdout.split() == ["/var/lib/kubelet/config.json"]
