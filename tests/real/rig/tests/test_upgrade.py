"""A worker keeps its settings through an upgrade, which may change its route."""

import pytest

from harness.worker import kubelet, live

PLAIN = "kubeadm upgrade node"
PATCHED = "kubeadm upgrade node --patches /etc/kubernetes/patches"
NONE = ":"


@pytest.mark.parametrize(
    ("old", "new", "upgrade"),
    [
        pytest.param("1.24.3", "1.25.3", NONE, marks=pytest.mark.full),
        ("1.24.3", "1.25.3", PLAIN),
        pytest.param("1.29.4", "1.30.3", NONE, marks=pytest.mark.full),
        ("1.29.4", "1.30.3", PLAIN),
        pytest.param("1.29.4", "1.30.3", PATCHED, marks=pytest.mark.full),
        pytest.param("1.33.4", "1.34.3", NONE, marks=pytest.mark.full),
        ("1.33.4", "1.34.3", PLAIN),
    ],
    ids=lambda value: {NONE: "binaries-only", PLAIN: "upgrade", PATCHED: "upgrade-patches"}.get(value),
)
def test_settings_survive_a_move_and_can_then_be_removed(worker, old, new, upgrade):
    # Swap is on, so a kubelet that lost failSwapOn would not start.
    kept = {"fail_swap_on": False, "feature_gates": {"QOSReserved": True}}
    settings = kept | kubelet(maxPods=57, podsPerCore=40)
    requests = {"first": settings, "settings": settings, "fewer": kept | kubelet(maxPods=57)}
    script = f"""
        join first
        rig-install {new} kubeadm
        {upgrade}
        change new-kubeadm settings
        rig-install {new} kubelet
        change new-kubelet settings
        change fewer
        apply again fewer
    """
    run = worker.run(old, script, requests, swap=True)

    stages = [("first", old, 40), ("new-kubeadm", old, 40), ("new-kubelet", new, 40), ("fewer", new, None)]
    for name, version, pods_per_core in stages:
        snapshot = run.snapshot(name)
        assert f"v{version}" in snapshot.text("kubelet.version"), name
        assert live(snapshot, "maxPods", "podsPerCore", "failSwapOn") == (57, pods_per_core, False), name
        assert snapshot.configz["featureGates"]["QOSReserved"] is True, name
    assert not run.json("again.json")["changed"]


def test_a_policy_that_the_upgrade_wiped_is_restored_without_a_drain(worker):
    static = kubelet(cpuManagerPolicy="static", kubeReserved={"cpu": "100m"})
    script = """
        join first
        kubeadm upgrade node phase kubelet-config
        if grep cpuManagerPolicy /var/lib/kubelet/config.yaml; then exit 1; fi
        change restored
    """
    run = worker.run("1.29.4", script, {"first": static, "restored": static})
    assert run.snapshot("restored").configz["cpuManagerPolicy"] == "static"
