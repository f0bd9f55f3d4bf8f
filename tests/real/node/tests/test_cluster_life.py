"""`status` and `leave` on the real node. One test, since each step needs the last."""

import json

import pytest

from harness.front_ends import Command
from harness.node import NODE, eventually
from harness.worker import codes, kubelet, messages, steps

ADMIN = "/root/admin.conf"
AS_ADMIN = f"--kubeconfig {ADMIN}"
DROP_IN = "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf"
CONFIG = "/var/lib/kubelet/config.yaml"
FIRST = kubelet(maxPods=57)


def kubejoin(node, arguments, exits=0):
    done = node.run(f"kubejoin {arguments} --output json", check=False)
    assert done.returncode == exits, done.stdout + done.stderr
    return json.loads(done.stdout)


def in_sync(node, flags=""):
    status = kubejoin(node, f"status {flags}")
    assert (status["in_sync"], status["healthy"]) == (True, True), status
    return status


def drifted(node, cause, flags=""):
    status = kubejoin(node, f"status {flags}", exits=3)
    assert (status["in_sync"], set(codes(status, "error"))) == (False, {"drift"}), status
    assert cause in messages(status, "error")
    return status


def max_pods(status):
    (setting,) = (item for item in status["settings"] if item["name"] == "maxPods")
    return setting["live"], setting["source"], setting["matches"]


def is_ready(node):
    conditions = [item for found in nodes(node) for item in found["status"].get("conditions", [])]
    return any((item["type"], item["status"]) == ("Ready", "True") for item in conditions)


def nodes(node):
    return node.api("/api/v1/nodes")["items"]


def see_each_drift(node):
    # A hand edit, and then a file that the request says nothing of, but is newer than the kubelet.
    for path, edit, cause in [
        (DROP_IN, "s/57/58/", f"These files differ from the request: {DROP_IN}"),
        (CONFIG, "$ a podsPerCore: 40", f"{CONFIG} has changed since the kubelet started"),
    ]:
        node.run(f"cp -p {path} /root/saved; sed -i '{edit}' {path}")
        drifted(node, cause)
        node.run(f"cp -p /root/saved {path}")
        in_sync(node)

    node.api(NODE, "-X", "DELETE")
    drifted(node, "no Node worker")

    # The restart also registers the Node again.
    node.run("echo KUBELET_EXTRA_ARGS=--max-pods=33 >/etc/default/kubelet; systemctl restart kubelet")
    eventually(lambda: is_ready(node), "the Node is back")
    assert node.configz()["maxPods"] == 33
    for flags in ["", AS_ADMIN]:
        overridden = drifted(node, "max-pods", flags)
        assert max_pods(overridden) == (33, "flag in /etc/default/kubelet", False)
    node.run("echo KUBELET_EXTRA_ARGS= >/etc/default/kubelet")
    drifted(node, "other flags than its files give it now: --max-pods.")


def leave_twice(node):
    left = kubejoin(node, f"leave --yes {AS_ADMIN}")
    assert steps(left, "done") == ["drain", "reset", "delete-node", "remove-files"], left
    assert (left["changed"], left["membership"], left["needs_admin"]) == (True, "bare", False)
    assert "left-behind" in codes(left, "note")
    assert nodes(node) == []
    node.run(f"test ! -e /var/lib/kubejoin -a ! -e {DROP_IN} -a ! -e /etc/kubernetes/kubelet.conf")

    again = kubejoin(node, f"leave --yes {AS_ADMIN}")
    assert (again["changed"], again["steps"]) == (False, []), again


@pytest.mark.full
def test_a_worker_from_its_join_to_its_last_day_and_back(node, binary):
    command = Command(node, binary)
    node.reset()
    node.put(ADMIN, node.beside("cat", node.kubeconfig).stdout, "600")

    joined = command.converge(FIRST, join=True)
    assert joined.ok, joined
    own, admin = in_sync(node), in_sync(node, AS_ADMIN)
    assert (own["inferred"], admin["inferred"]) == (True, False), admin
    assert max_pods(own) == max_pods(admin) == (57, DROP_IN, True)

    see_each_drift(node)
    leave_twice(node)

    rejoined = command.converge(FIRST, join=True)
    assert rejoined.ok, rejoined
    assert "join" in steps(rejoined.response, "done")
    eventually(lambda: is_ready(node), "the new Node is Ready")
    assert max_pods(in_sync(node, AS_ADMIN)) == (57, DROP_IN, True)
