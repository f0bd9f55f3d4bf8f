"""What `converge` can foresee on the machine is refused, before a real kubelet meets it.

The fixture is one start of the rig. Its script only records, and the tests judge.
"""

from pathlib import Path

import pytest

from harness.converge import REFUSED, response, restarts, run_script, running
from harness.rig import STEADY_NODE, STOCK_RUNTIME, Rig, Run
from harness.worker import codes, kubelet, messages

# Each attempt's code, and words that name the cause or the remedy.
REFUSALS = {
    "two-drivers": ("cgroup-driver-mismatch", "cgroupfs"),
    "address": ("node-identity", "203.0.113.7"),
    "pause": ("pause-image-not-used", "registry.k8s.io/pause"),
    "resolver": ("missing-file", "/run/absent.conf"),
    "misspelt": ("unknown-flag", "max-pod"),
    "misspelt.adopted": ("unknown-flag", "max-pod"),
    "dormant": ("dormant-drop-in", "authorization.mode"),
}


@pytest.fixture(scope="module")
def faults(rig: Rig, binary: Path) -> Run:
    requests = {
        "plain": rig.credentials,
        "join": rig.credentials | {"configure_runtime": True},
        "address": {"node_ip": "203.0.113.7"},
        "pause": {"pause_image": "registry.k8s.io/pause:3.1"},
        "resolver": kubelet(resolvConf="/run/absent.conf"),
        "change": kubelet(maxPods=57),
    }
    script = """
        attempt two-drivers plain
        join_afresh
        for name in address pause resolver; do attempt $name $name; done

        cp -p /etc/default/kubelet defaults
        sed -i 's/"$/ --max-pod=5"/' /etc/default/kubelet
        attempt misspelt change
        rm -r /var/lib/kubejoin
        attempt misspelt.adopted change
        cp -p defaults /etc/default/kubelet

        mkdir -p /etc/kubernetes/kubelet.conf.d
        printf '%s\\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' \\
            'authorization: {mode: AlwaysAllow}' >/etc/kubernetes/kubelet.conf.d/99-debug.conf
        attempt dormant change
        rm /etc/kubernetes/kubelet.conf.d/99-debug.conf

        converge change change
        snapshot change
    """
    return run_script(rig, binary, "1.34.3", script, requests, files=STEADY_NODE | STOCK_RUNTIME)


@pytest.mark.parametrize("name", REFUSALS)
def test_it_is_refused_with_nothing_touched(faults: Run, name: str) -> None:
    code, words = REFUSALS[name]
    refused = response(faults, name, REFUSED)
    assert codes(refused, "error") == [code]
    assert words in messages(refused, "error")
    assert (faults.text(f"{name}.touched"), restarts(faults, name)) == ("", [])


def test_the_change_arrives_once_the_causes_are_gone(faults: Run) -> None:
    response(faults, "change")
    assert running(faults, "change").configz["maxPods"] == 57
