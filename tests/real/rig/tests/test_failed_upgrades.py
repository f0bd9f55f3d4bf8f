"""`converge --upgrade` when the request, the cluster's config or kubeadm is at fault.

Each fixture is one start of the rig. Its script only records, and the tests judge.
"""

import re
import shlex

import pytest

from harness.converge import (
    FATAL,
    FATAL_LINE,
    REFUSED,
    STEP_FAILED,
    faulted,
    is_cordoned,
    response,
    run_script,
    running,
    unevicted_pods,
)
from harness.rig import STEADY_NODE
from harness.worker import codes, kubelet, live, messages

STEPS = """
# new_packages [REQUEST]: a worker with a pod, which joined on the old release and has the new one installed.
new_packages() {
    set_cluster_kubelet
    rig-install "$OLD" kubeadm kubelet
    join_afresh "$@"
    create_pod app
    rig-install "$NEW" kubeadm kubelet
}
# upgrade NAME REQUEST [FLAG...]
upgrade() { attempt "$@" --upgrade; snapshot "$1"; save_cluster "$1"; }
# Only a run that did harm costs a new join.
mend_after() { [[ ! -s $1.touched ]] || new_packages; }
"""
# Only kubeadm misses the cgroups, which fails its preflight check SystemVerification.
NO_CGROUPS = """exec unshare --mount sh -c 'umount --quiet --lazy /rig/cgroup
    mount -t tmpfs tmpfs /sys/fs/cgroup && exec "$0" "$@"' /usr/bin/kubeadm "$@" """
EARLIER = kubelet(maxPods=57, imageGCLowThresholdPercent=75)
# The lines that the cluster's config gains, and words that the refusal must have.
UNSOUND = {
    "contradiction": (
        "'imageGCHighThresholdPercent: 70' 'imageGCLowThresholdPercent: 60'",
        "imageGCHighThresholdPercent",
    ),
    "missing-file": ("'tlsCertFile: /etc/absent.crt' 'tlsPrivateKeyFile: /etc/absent.key'", "/etc/absent"),
}
DISRUPTIVE = {
    "driver": ("'cgroupDriver: cgroupfs'", "cgroupDriver"),
    "cpu-policy": ("'cpuManagerPolicy: static' 'kubeReserved: {cpu: 100m}'", "cpuManagerPolicy"),
}


def run_upgrades(rig, binary, old, new, script, requests):
    script = f"OLD={old} NEW={new}\n{STEPS}{script}"
    return run_script(rig, binary, old, script, requests, files=STEADY_NODE)


def untouched(run, name, status):
    """The response of `upgrade NAME`, which must have changed no file, service, pod or cordon."""
    answer = response(run, name, status)
    assert run.text(f"{name}.touched") == ""
    assert not re.search(r">kubeadm upgrade|>systemctl (?!show)", run.text(f"{name}.calls"))
    assert (unevicted_pods(run, name), is_cordoned(run, name)) == (["app"], False)
    return answer


def rolled_back(run, name, version):
    """The kubelet after `upgrade NAME`, which must have failed and left the node in service."""
    failed = response(run, name, STEP_FAILED)
    assert FATAL_LINE in messages(failed, "error")
    assert failed["rolled_back"], failed
    snapshot = running(run, name)
    assert version in snapshot.text("kubelet.version")
    assert not is_cordoned(run, name)
    return snapshot


@pytest.fixture(scope="module")
def same_route(rig, binary):
    address, token, ca_hash = rig.credentials.values()
    requests = {
        "join": EARLIER | rig.credentials,
        "earlier": EARLIER,
        "fatal": FATAL,
        "labelled": FATAL | {"node_labels": {"example.com/pool": "blue"}},
        "changed": kubelet(maxPods=61),
        "lenient": kubelet(maxPods=61) | {"ignore_preflight_errors": ["SystemVerification"]},
    }
    script = f"""
        kubeadm join {address} --token {token} --discovery-token-ca-cert-hash {ca_hash}
        rig-snapshot by-hand
        create_pod app
        converge adopted fatal
        upgrade adopted.again fatal --drain
        new_packages
    """
    for name, (lines, _) in (UNSOUND | DISRUPTIVE).items():
        flags = "--drain" if name in UNSOUND else ""
        script += f"""
            set_cluster_kubelet {lines}
            upgrade {name}.dry earlier {flags} --dry-run
            upgrade {name} earlier {flags}
            mend_after {name}
        """
    script += f"""
        set_cluster_kubelet 'podsPerCore: 40'
        upgrade labelled labelled --drain
        if unit_running kubelet; then create_pod app; fi
        upgrade labelled.again labelled --drain

        new_packages
        set_cluster_kubelet 'port: 6443' 'podsPerCore: 40'
        upgrade fatal-cluster earlier --drain

        without_cgroups() {{ with_fault '>kubeadm upgrade node' {shlex.quote(NO_CGROUPS)} "$@"; }}
        new_packages
        without_cgroups converge preflight changed --upgrade --drain
        systemctl restart kubelet
        snapshot preflight
        without_cgroups converge warned lenient --upgrade --drain

        new_packages
        systemctl stop kubelet
        upgrade down earlier --drain --drain-timeout 10
    """
    return run_upgrades(rig, binary, "1.33.4", "1.34.3", script, requests)


def test_a_fatal_request_leaves_the_earlier_one_running_on_the_new_release(same_route):
    snapshot = rolled_back(same_route, "labelled", "v1.34.3")
    assert live(snapshot, "maxPods", "podsPerCore") == (57, 40)
    assert "example.com/pool" not in snapshot.text("kubeadm-flags.env")


def test_a_failed_upgrade_is_not_repeated(same_route):
    assert codes(untouched(same_route, "labelled.again", STEP_FAILED), "error") == ["failed-before"]


def test_a_fatal_config_of_the_cluster_is_rolled_back_too(same_route):
    snapshot = rolled_back(same_route, "fatal-cluster", "v1.34.3")
    assert live(snapshot, "maxPods", "port", "podsPerCore") == (57, 10250, None)


@pytest.mark.parametrize("mode", ["", ".dry"], ids=["real", "dry"])
@pytest.mark.parametrize("name", UNSOUND)
def test_an_unsound_config_of_the_cluster_is_refused_before_the_drain(same_route, name, mode):
    assert UNSOUND[name][1] in messages(untouched(same_route, name + mode, REFUSED), "error")


@pytest.mark.parametrize("mode", ["", ".dry"], ids=["real", "dry"])
@pytest.mark.parametrize("name", DISRUPTIVE)
def test_a_new_driver_or_cpu_policy_of_the_cluster_needs_a_drain(same_route, name, mode):
    refused = untouched(same_route, name + mode, REFUSED)
    # containerd keeps the driver that the cluster had.
    mismatch = {"cgroup-driver-mismatch"} if name == "driver" else set()
    assert set(codes(refused, "error")) == {"needs-drain"} | mismatch
    assert DISRUPTIVE[name][1] in messages(refused, "error")


def test_an_upgrade_does_not_bring_back_a_failed_change_on_an_adopted_node(same_route):
    assert response(same_route, "adopted", STEP_FAILED)["rolled_back"]
    assert codes(untouched(same_route, "adopted.again", STEP_FAILED), "error") == ["failed-before"]


def test_a_failed_kubeadm_gives_its_reason(same_route):
    assert "[ERROR SystemVerification]" in messages(faulted(same_route, "preflight", STEP_FAILED), "error")


def test_a_failed_kubeadm_leaves_the_earlier_request(same_route):
    faulted(same_route, "preflight", STEP_FAILED)
    assert running(same_route, "preflight").configz["maxPods"] == 57


def test_a_warning_of_kubeadm_is_passed_on(same_route):
    warned = faulted(same_route, "warned")
    assert "kubeadm-warning" in codes(warned, "warning")
    assert "/sys/fs/cgroup" in messages(warned, "warning")


def test_an_upgrade_drains_and_finishes_while_the_kubelet_is_down(same_route):
    response(same_route, "down")
    assert "v1.34.3" in running(same_route, "down").text("kubelet.version")
    assert (unevicted_pods(same_route, "down"), is_cordoned(same_route, "down")) == ([], False)


@pytest.fixture(scope="module")
def new_route(rig, binary):
    """A worker gets its settings by a patch on 1.29, and by a drop-in file on 1.30 unless it says so."""
    fatal = kubelet(**EARLIER["kubelet_extra_config"], port=6443)
    requests, script = {}, ""
    for route in ("auto", "patch"):
        chosen = {"kubelet_config_route": route}
        requests |= {f"join-{route}": EARLIER | chosen | rig.credentials, route: fatal | chosen}
        script += f"""
            new_packages join-{route}
            set_cluster_kubelet 'podsPerCore: 40'
            upgrade {route} {route} --drain
        """
    return run_upgrades(rig, binary, "1.29.4", "1.30.3", script, requests)


@pytest.mark.parametrize("route", ["auto", "patch"])
def test_the_earlier_request_comes_back_by_the_new_releases_route(new_route, route):
    snapshot = rolled_back(new_route, route, "v1.30.3")
    assert live(snapshot, "maxPods", "imageGCLowThresholdPercent", "podsPerCore") == (57, 75, 40)
    assert any(word.startswith("--config-dir") for word in snapshot.argv) == (route == "auto")
