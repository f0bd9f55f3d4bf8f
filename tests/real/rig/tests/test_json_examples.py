"""The files in examples/json/ render as they stand, and do what their names say."""

import json
import subprocess
import tomllib

import pytest

from harness.machine import REPO
from harness.worker import codes, live

NAMES = ["air-gapped", "feature-gates", "rook-attach-detach", "swap", "systemd-cgroup"]
EXAMPLES = REPO / "examples/json"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_example_renders_without_a_warning(binary, path):
    response = json.loads(subprocess.check_output([binary, "render", path]))
    assert response["files"][0]["role"] == "join_configuration"
    assert codes(response, "warning") == []


def test_examples_take_effect_on_a_real_node(worker):
    request = {}
    for name in NAMES:
        request |= json.loads((EXAMPLES / f"{name}.json").read_text())
    script = """
        apply first
        jq -r '.restart_required[]' first.json | xargs systemctl restart
        run_from first command
        rig-snapshot first
        containerd config dump >containerd.toml
    """
    run = worker.run(
        "1.34.3", script, {"first": request}, swap=True, cluster_kubelet={"cgroupDriver": "cgroupfs"}
    )

    snapshot = run.snapshot("first")
    assert live(snapshot, "failSwapOn", "enableControllerAttachDetach") == (False, False)
    assert live(snapshot, "cgroupDriver", "featureGates") == ("systemd", {"QOSReserved": True})
    assert run.json("first.json")["restart_required"] == ["containerd"]
    runtime = dict(leaves(tomllib.loads(run.text("containerd.toml"))))
    assert runtime.get("sandbox", runtime.get("sandbox_image")) == "registry.example/pause:3.10"
    assert runtime["SystemdCgroup"] is True


def leaves(table):
    """Keys without their tables, which containerd 1 and 2 name differently."""
    for key, value in table.items():
        yield from leaves(value) if isinstance(value, dict) else [(key, value)]
