"""An upgrade tells a hand edit from what the real kubeadm prints, and leaves a secret's files private."""

from typing import Any

import pytest

from harness.converge import response, run_script
from harness.rig import STEADY_NODE
from harness.worker import kubelet

SECRET = {"staticPodURLHeader": {"Authorization": ["Bearer hunter2"]}}


@pytest.mark.parametrize(
    ("old", "new"), [pytest.param("1.25.3", "1.25.3", marks=pytest.mark.full), ("1.33.4", "1.34.3")]
)
def test_only_a_hand_edit_stops_an_upgrade(rig: Any, binary: Any, old: str, new: str) -> None:
    patched = {"kubelet_config_route": "patch"}
    requests = {"first": patched | kubelet(**SECRET), "kept": patched | kubelet(podPidsLimit=999, **SECRET)}
    script = f"""
        config=/var/lib/kubelet/config.yaml
        join_afresh first
        stat -c %a $config >modes
        rig-install {new} kubeadm kubelet
        echo 'podPidsLimit: 999' >>$config
        rm /var/lib/kubejoin/record.json
        converge refused first --upgrade --drain --diff
        converge kept kept --upgrade --drain --diff --verbose
        stat -c %a $config >>modes
        rig-snapshot kept
    """
    run = run_script(rig, binary, old, script, requests, files=STEADY_NODE)

    errors = [found for found in response(run, "refused", 1)["findings"] if found["severity"] == "error"]
    assert [(found["code"], found["path"]) for found in errors] == [
        ("would-lose-data", "kubelet_extra_config.podPidsLimit")
    ]
    assert "hunter2" not in str(response(run, "kept"))
    assert run.text("modes").split() == ["600", "600"]
    assert run.snapshot("kept").configz["podPidsLimit"] == 999
