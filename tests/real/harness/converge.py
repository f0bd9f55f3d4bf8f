"""Runs the steps of rig/steps/steps.sh in the join rig, and reads what they recorded."""

import re

from harness.machine import REPO
from harness.rig import TOKEN

REFUSED, STEP_FAILED, KILLED = 1, 3, 137
WRONG_TOKEN, UNKNOWN_TOKEN = "abcdef.ffffffffffffffff", "zzzzzz.0123456789abcdef"


def run_script(rig, binary, version, script, requests, **options):
    files = {"/usr/bin/kubejoin": binary, "/opt/steps": REPO / "tests/real/rig/steps"}
    files |= {f"/opt/requests/{name}.json": request for name, request in requests.items()}
    script = f"source /opt/steps/steps.sh\n{script}"
    run = rig.run(version, script, files=files, env={"TOKEN": TOKEN}, timeout=900, **options)
    for path in [*run.directory.glob("*.json"), *run.directory.glob("*.stderr")]:
        assert not re.search(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b", path.read_text()), path
    return run


def response(run, name, status=0):
    """What `converge NAME` printed. However it ended, it must leave no kubeadm running."""
    output = run.text(f"{name}.json") + run.text(f"{name}.stderr")
    assert int(run.text(f"{name}.status")) == status, output
    assert run.text(f"{name}.kubeadm") == ""
    return None if status == KILLED else run.json(f"{name}.json")


def restarts(run, name):
    return re.findall(r">systemctl (?:re)?start (\w+)", run.text(f"{name}.calls"))
