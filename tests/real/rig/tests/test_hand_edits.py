"""An upgrade tells a hand edit from what the real kubeadm prints, and leaves a secret's file private."""

from pathlib import Path

from harness.converge import REFUSED, response, run_script
from harness.rig import STEADY_NODE, Rig
from harness.worker import kubelet

SECRET = {"staticPodURLHeader": {"Authorization": ["Bearer hunter2"]}}
PATCHED = {"kubelet_config_route": "patch"}


def test_only_hand_edits_stop_an_upgrade(rig: Rig, binary: Path) -> None:
    requests = {
        "join": PATCHED | kubelet(**SECRET) | rig.credentials,
        "kept": PATCHED | kubelet(podPidsLimit=999, **SECRET) | {"allow": ["would-lose-data:v"]},
    }
    # Without its record, kubejoin has only the cluster's config to compare with.
    script = """
        config=/var/lib/kubelet/config.yaml flags=/var/lib/kubelet/kubeadm-flags.env
        join_afresh
        stat -c %a $config >modes
        rig-install 1.34.3 kubeadm kubelet
        echo 'podPidsLimit: 999' >>$config
        sed -i 's/="/="-v=2 /' $flags
        rm /var/lib/kubejoin/record.json
        converge refused join --upgrade --drain --diff
        converge kept kept --upgrade --drain --diff --verbose
        stat -c %a $config >>modes
        cp $flags flags
        rig-snapshot kept
    """
    run = run_script(rig, binary, "1.33.4", script, requests, files=STEADY_NODE)

    errors = [
        found for found in response(run, "refused", REFUSED)["findings"] if found["severity"] == "error"
    ]
    assert [(found["code"], found["path"]) for found in errors] == [
        ("would-lose-data", "kubelet_extra_config.podPidsLimit"),
        ("would-lose-data", ""),
    ]
    assert "hunter2" not in str(response(run, "kept")) + run.text("kept.stderr")
    assert run.text("modes").split() == ["600", "600"]
    assert run.snapshot("kept").configz["podPidsLimit"] == 999
    # The refusal was needed: once it is waived, kubeadm does lose the flag.
    assert "-v=2" not in run.text("flags")
