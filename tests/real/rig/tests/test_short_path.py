"""sudo and cron give kubejoin a short PATH, and kubeadm looks for the kubelet and its tools on PATH."""

import pytest

from harness.rig import STEADY_NODE

PATHS = {
    "sudo on RHEL": "PATH=/sbin:/bin:/usr/sbin:/usr/bin",
    "cron": "PATH=/usr/bin:/bin",
    "none": "--unset=PATH",
}


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_a_node_joins_with_its_programs_outside_the_path(rig, binary, path):
    script = f"""
        mv /usr/bin/kubeadm /usr/bin/kubelet /usr/local/bin
        env {path} /opt/kubejoin converge --health-period 1 /opt/request.json
        rig-snapshot joined
    """
    request = rig.credentials | {"kubelet_extra_config": {"maxPods": 57}}
    files = STEADY_NODE | {"/opt/kubejoin": binary, "/opt/request.json": request}
    assert rig.run("1.34.3", script, files=files).snapshot("joined").configz["maxPods"] == 57
