"""Runs the steps of rig/steps/steps.sh in the join rig, and reads what they recorded."""

import re

from harness.machine import REPO
from harness.rig import TOKEN
from harness.worker import kubelet

REFUSED, STEP_FAILED, KILLED = 1, 3, 137
WRONG_TOKEN, UNKNOWN_TOKEN = "abcdef.ffffffffffffffff", "zzzzzz.0123456789abcdef"


# The API server has this port, which no check of the request can know.
FATAL = kubelet(maxPods=99, port=6443)
FATAL_LINE = "6443: bind: address already in use"
STATIC = kubelet(cpuManagerPolicy="static", kubeReserved={"cpu": "100m"})


def run_script(rig, binary, version, script, requests, files=None, **options):
    files = (files or {}) | {"/usr/bin/kubejoin": binary, "/opt/steps": REPO / "tests/real/rig/steps"}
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


def faulted(run, name, status=0):
    """The response of `with_fault ... NAME`, whose fault must have struck."""
    assert (run.directory / f"{name}.calls.fault").exists(), run.text(f"{name}.calls")
    return response(run, name, status)


def running(run, name):
    """What `snapshot NAME` saw of a kubelet that must have been up."""
    assert (run.directory / name / "kubelet.version").exists(), f"the kubelet is down at {name}"
    return run.snapshot(name)


def node_names(run, name):
    """This and the next two read what `save_cluster NAME` saw."""
    return [node["metadata"]["name"] for node in run.json(f"{name}.nodes")["items"]]


def is_cordoned(run, name):
    (node,) = [node for node in run.json(f"{name}.nodes")["items"] if node["metadata"]["name"] == "worker"]
    return node["spec"].get("unschedulable", False)


def unevicted_pods(run, name):
    pods = [pod["metadata"] for pod in run.json(f"{name}.pods")["items"]]
    return [pod["name"] for pod in pods if "deletionTimestamp" not in pod]
