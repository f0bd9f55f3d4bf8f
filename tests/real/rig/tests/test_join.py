"""A real join on each route, then a change on the joined node, judged by the live kubelet."""

import pytest

from harness.machine import every_release, minor
from harness.rig import STOCK_RUNTIME, TOKEN
from harness.worker import live

FIRST = {
    "fail_swap_on": False,
    "enable_controller_attach_detach": False,
    "cgroup_driver": "cgroupfs",
    "feature_gates": {"QOSReserved": True},
    "kubelet_extra_config": {
        "maxPods": 57,
        "podsPerCore": 40,
        "kubeReserved": {"cpu": 0.1, "memory": "64Mi"},
        "evictionHard": {"memory.available": "150Mi", "nodefs.available": "1%"},
        "clusterDNS": ["192.0.2.53", "192.0.2.54"],
        "runtimeRequestTimeout": "3m",
        "authorization": {"webhook": {"cacheAuthorizedTTL": "7m"}},
    },
    "node_name": "worker",
    "node_ip": "192.0.2.10",
    "node_labels": {"example.com/pool": "blue"},
    "node_extra_taints": ["dedicated=batch:NoSchedule"],
}
# Changes podsPerCore, adds a field and a flag, and removes the gate and the other fields.
LATER = FIRST | {
    "feature_gates": None,
    "kubelet_extra_config": {"podsPerCore": 30, "registryBurst": 11},
    "kubelet_extra_arguments": {"v": 1},
}
SCRIPT = """
    join first
    apply settled first
    apply later
    run_from later refresh_command
    restart later
    apply again later
    find /var/lib/kubejoin -type f -exec cat {} + >records
"""


def kubelet_files(response):
    return [
        file["role"] for file in response["files"] if file["role"] in ("kubelet_patch", "kubelet_drop_in")
    ]


def route_files(version):
    if minor(version) < 25:
        return []
    return ["kubelet_patch" if minor(version) < 30 else "kubelet_drop_in"]


def assert_first_is_live(snapshot):
    config = snapshot.configz
    assert live(snapshot, "maxPods", "podsPerCore") == (57, 40)
    assert live(snapshot, "failSwapOn", "enableControllerAttachDetach") == (False, False)
    assert config["cgroupDriver"] == "cgroupfs"
    assert config["featureGates"]["QOSReserved"] is True
    assert config["kubeReserved"] == {"cpu": "0.1", "memory": "64Mi"}
    assert config["evictionHard"].items() >= FIRST["kubelet_extra_config"]["evictionHard"].items()
    assert config["clusterDNS"] == ["192.0.2.53", "192.0.2.54"]
    assert config["runtimeRequestTimeout"] == "3m0s"
    assert config["authorization"]["webhook"]["cacheAuthorizedTTL"] == "7m0s"
    assert config["authorization"]["mode"] == "Webhook", "a nested field must leave its siblings alone"

    node = snapshot.node
    assert node["metadata"]["labels"]["example.com/pool"] == "blue"
    assert {"key": "dedicated", "value": "batch", "effect": "NoSchedule"} in node["spec"]["taints"]


def assert_later_is_live(snapshot):
    assert live(snapshot, "podsPerCore", "registryBurst", "failSwapOn") == (30, 11, False)
    assert "--v=1" in snapshot.argv
    # Removed settings are the cluster's again, not the kubelet's defaults.
    assert live(snapshot, "maxPods", "clusterDNS", "kubeReserved") == (200, ["10.96.0.10"], None)
    assert "QOSReserved" not in snapshot.configz.get("featureGates", {})


def join_then_change(worker, version, extra):
    requests = {"first": FIRST | extra, "later": LATER | extra}
    run = worker.run(
        version, SCRIPT, requests, files=STOCK_RUNTIME, swap=True, cluster_kubelet={"maxPods": 200}
    )

    assert_first_is_live(run.snapshot("first"))
    settled = run.json("settled.json")
    assert (settled["joined"], settled["changed"], settled["restart_required"]) == (True, False, [])

    assert run.json("later.json")["restart_required"] == ["kubelet"]
    assert_later_is_live(run.snapshot("later"))
    again = run.json("again.json")
    assert (again["changed"], again["restart_required"], again["refresh_command"]) == (False, [], None)

    assert TOKEN.partition(".")[2] not in run.log + run.text("records")
    return run


@pytest.mark.parametrize("version", every_release(quick=["1.24.3", "1.29.4", "1.34.3"]))
def test_settings_reach_the_kubelet_and_follow_changes(worker, version):
    run = join_then_change(worker, version, {})
    assert kubelet_files(run.json("first.json")) == route_files(version)


@pytest.mark.full
@pytest.mark.parametrize(("route", "files"), [("flags", []), ("patch", ["kubelet_patch"])])
def test_older_routes_mean_the_same_on_a_new_release(worker, route, files):
    run = join_then_change(worker, "1.34.3", {"kubelet_config_route": route})
    assert kubelet_files(run.json("first.json")) == files
