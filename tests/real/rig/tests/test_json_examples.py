"""kubeadm alone shows each example's problem on a stock machine, and its file in examples/json/ solves it."""

import json
import subprocess
import tomllib

import pytest
import yaml

from harness.converge import response, run_script
from harness.machine import REPO, need_programs
from harness.rig import STEADY_NODE, STOCK_RUNTIME
from harness.worker import codes

NAMES = ["air-gapped", "feature-gates", "rook-attach-detach", "swap", "systemd-cgroup"]
EXAMPLES = {name: json.loads((REPO / f"examples/json/{name}.json").read_text()) for name in NAMES}
ROOK = "rook-attach-detach"
CONTROLLER_ATTACHES = "volumes.kubernetes.io/controller-managed-attach-detach"
GATE_METRIC = 'kubernetes_feature_enabled{name="QOSReserved",stage="ALPHA"}'


@pytest.mark.parametrize("version", ["1.24", "1.29", "1.34"])
@pytest.mark.parametrize("name", NAMES)
def test_an_example_needs_no_edit_for_another_release(binary, name, version):
    command = [binary, "check", "--output", "json", "--kubernetes-version", version]
    checked = json.loads(subprocess.check_output([*command, REPO / f"examples/json/{name}.json"]))

    assert "kubernetes_version" not in EXAMPLES[name]
    assert codes(checked, "warning") == []


@pytest.mark.parametrize("name", NAMES)
def test_the_playbook_asks_for_the_same(name):
    (play,) = yaml.safe_load((REPO / f"examples/ansible/{name}.yml").read_text())
    not_settings = {"x-problem", "x-solution", "controller_address", "token", "discovery_token_hash"}

    settings = {key: value for key, value in EXAMPLES[name].items() if key not in not_settings}
    assert play["roles"][0]["worker_config"] == settings


def join_file(credentials, **fields):
    """A join file as one would write it without kubejoin. kubeadm 1.22 to 1.34 read this API."""
    token = {
        "apiServerEndpoint": credentials["controller_address"],
        "token": credentials["token"],
        "caCertHashes": [credentials["discovery_token_hash"]],
    }
    head = {"apiVersion": "kubeadm.k8s.io/v1beta3", "kind": "JoinConfiguration"}
    return yaml.safe_dump(head | {"discovery": {"bootstrapToken": token}} | fields)


def run_examples(rig, binary, version, script, **options):
    """The cluster's shared kubelet config has the value that stops rook-ceph."""
    need_programs("python3")
    gate = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": {"QOSReserved": True},
    }
    old_flag = {"kubeletExtraArgs": {"enable-controller-attach-detach": "false"}}
    join_files = {
        "/opt/plain.yaml": f"{join_file(rig.credentials)}---\n{yaml.safe_dump(gate)}",
        "/opt/old-flag.yaml": join_file(rig.credentials, nodeRegistration=old_flag),
    }
    return run_script(
        rig,
        binary,
        version,
        f"source /opt/steps/examples.sh\n{script}",
        {name: example | rig.credentials for name, example in EXAMPLES.items()},
        STEADY_NODE | STOCK_RUNTIME | join_files,
        cluster_kubelet={"enableControllerAttachDetach": False},
        **options,
    )


@pytest.fixture(scope="module")
def run(rig, binary):
    script = f"""
        start_private_registry
        fail_to_join_with_swap
        stock_node; converge swap swap; observe swap
        turn_swap_off

        for name in feature-gates systemd-cgroup {ROOK}; do
          stock_node; converge $name $name; observe $name
        done

        stock_node; rig-pause-images remove; join_with_kubeadm plain; start_sandbox plain
        stock_node; converge air-gapped air-gapped; observe air-gapped; start_sandbox air-gapped
    """
    return run_examples(rig, binary, "1.34.3", script, swap=True)


def solved(run, name):
    """What `observe NAME` saw after the example had converged."""
    assert response(run, name)["in_sync"]
    return run.snapshot(name)


def runtime_has_systemd_driver(snapshot):
    return dict(leaves(tomllib.loads(snapshot.text("containerd.toml"))))["SystemdCgroup"]


def leaves(table):
    """Keys without their tables, which containerd 1 and 2 name differently."""
    for key, value in table.items():
        yield from leaves(value) if isinstance(value, dict) else [(key, value)]


def assert_controller_attaches(snapshot, expected):
    assert snapshot.configz["enableControllerAttachDetach"] is expected
    assert (CONTROLLER_ATTACHES in snapshot.node["metadata"].get("annotations", {})) is expected


def test_a_gate_that_kubeadm_drops_is_on(run):
    assert f"{GATE_METRIC} 0" in run.snapshot("plain").text("metrics")
    assert f"{GATE_METRIC} 1" in solved(run, "feature-gates").text("metrics")


def test_a_kubelet_that_exits_for_swap_runs(run):
    assert "running with swap on is not supported" in run.text("swap-kubelet.log")
    assert solved(run, "swap").configz["failSwapOn"] is False


def test_a_node_without_internet_access_gets_its_pause_image(run):
    before, after = run.snapshot("plain"), solved(run, "air-gapped")

    assert "registry.k8s.io/pause" in before.text("sandbox-failure")
    assert before.text("images") == ""
    assert "sandbox image" not in after.text("sandbox-failure")
    assert "registry.example/pause:3.10" in after.text("images").splitlines()


def test_two_cgroup_drivers_become_one(run):
    before, after = run.snapshot("plain"), solved(run, "systemd-cgroup")

    assert (before.configz["cgroupDriver"], runtime_has_systemd_driver(before)) == ("systemd", False)
    assert (after.configz["cgroupDriver"], runtime_has_systemd_driver(after)) == ("systemd", True)


def test_the_controller_attaches_volumes_in_a_cluster_that_has_that_off(run):
    assert_controller_attaches(run.snapshot("plain"), expected=False)
    assert_controller_attaches(solved(run, ROOK), expected=True)


@pytest.mark.parametrize(
    ("version", "kubelet_files"),
    [
        pytest.param("1.24.3", [], id="flags", marks=pytest.mark.full),
        pytest.param("1.29.4", ["kubelet_patch"], id="patch", marks=pytest.mark.full),
        pytest.param("1.34.3", ["kubelet_drop_in"], id="drop_in"),
    ],
)
def test_rook_wins_over_the_cluster_and_the_flag_of_an_old_join(rig, binary, version, kubelet_files):
    script = f"""
        join_with_kubeadm old-flag
        converge changed {ROOK} --drain; observe changed
        stock_node; converge joined {ROOK}; observe joined
    """
    run = run_examples(rig, binary, version, script)

    assert "--enable-controller-attach-detach=false" in run.snapshot("old-flag").argv
    assert_controller_attaches(run.snapshot("old-flag"), expected=False)
    for name in ("changed", "joined"):
        roles = [file["role"] for file in response(run, name)["files"]]
        assert [role for role in roles if role.startswith("kubelet_")] == kubelet_files
        assert_controller_attaches(solved(run, name), expected=True)
