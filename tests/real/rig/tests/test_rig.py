"""The rig's stand-ins do what the other tests rely on."""

import pytest


@pytest.mark.full
def test_stand_ins_drive_the_real_daemons(rig):
    address, token, ca_hash = rig.credentials.values()
    script = f"""
        systemctl show containerd -p MainPID --value >before
        systemctl restart containerd
        systemctl show containerd -p MainPID --value >after
        kubeadm join {address} --token {token} --discovery-token-ca-cert-hash {ca_hash}
        rig-snapshot joined
        rig-install 1.34.3 kubelet
        systemctl restart kubelet
        rig-snapshot swapped
        echo KUBELET_EXTRA_ARGS=--no-such-flag >/etc/default/kubelet
        systemctl restart kubelet
        if rig-snapshot dead; then exit 1; fi
        journalctl -u kubelet -n 2 --no-pager >journal
    """
    run = rig.run("1.33.4", script, cluster_kubelet={"maxPods": 200})
    assert run.text("before") != run.text("after")
    assert run.snapshot("joined").configz["maxPods"] == 200
    assert "v1.33.4" in run.snapshot("joined").text("kubelet.version")
    assert "v1.34.3" in run.snapshot("swapped").text("kubelet.version")
    assert "no-such-flag" in run.text("journal")
