"""Status 0 means that the real cluster has the node as it was requested."""

import pytest

from harness.converge import REFUSED, STEP_FAILED, response, run_script, running
from harness.rig import STEADY_NODE
from harness.worker import codes, kubelet, messages, steps

BOOT = "example.com/boot:NoSchedule"
GPU = "example.com/gpu:NoSchedule"
SCRIPT = """
    admin=(--kubeconfig /rig/cp/admin.conf)
    converge join join
    api_patch /api/v1/nodes/worker '{"spec": {"taints": [{"key": "quarantine", "effect": "NoSchedule"}]}}'
    converge due tainted
    record synced sync-node "${admin[@]}" /opt/requests/tainted.json
    converge arrived tainted
    rig-api /api/v1/nodes/worker >arrived.node
    api_patch /api/v1/nodes/worker '{"metadata": {"annotations":
        {"kubejoin/owned-taints": "[\\"quarantine:NoSchedule\\"]"}}}'
    record forged sync-node "${admin[@]}" /opt/requests/plain.json
    rig-api /api/v1/nodes/worker >forged.node
    api_patch /api/v1/nodes/worker '{"spec": {"taints": null}}'

    converge other other
    converge unheard unheard --health-timeout 25
    snapshot unheard

    for number in $(seq 11); do create_pod "pod-$number"; done
    converge tight tight
    converge roomy roomy
    rig-api "$PODS" >roomy.pods
"""


@pytest.fixture(scope="module")
def run(rig, binary):
    plain = {"node_name": "worker"} | kubelet(maxPods=57)
    requests = {
        "join": rig.credentials | plain | {"node_extra_taints": [BOOT]},
        "plain": plain,
        "tainted": plain | {"node_extra_taints": [BOOT, GPU], "node_labels": {"pool": "blue"}},
        "other": rig.credentials | plain | {"discovery_token_hash": "ab" * 32},
        "unheard": plain | kubelet(contentType="application/protobuf"),
        "tight": plain | kubelet(maxPods=10),
        "roomy": plain | kubelet(maxPods=11),
    }
    return run_script(rig, binary, "1.34.3", SCRIPT, requests, files=STEADY_NODE)


def taints(run, name):
    return [taint["key"] for taint in run.json(f"{name}.node")["spec"].get("taints", [])]


def test_a_new_taint_is_due_until_it_arrives_and_a_removed_one_stays_away(run):
    due = response(run, "due", STEP_FAILED)
    assert (due["needs_admin"], codes(due, "error")) == (True, ["node-object-unchanged"])
    response(run, "synced")
    assert response(run, "arrived")["in_sync"]
    assert taints(run, "arrived") == ["quarantine", "example.com/gpu"]
    assert run.json("arrived.node")["metadata"]["labels"]["pool"] == "blue"


def test_an_administrator_removes_only_the_taint_that_one_has_marked(run):
    response(run, "forged", STEP_FAILED)
    assert taints(run, "forged") == ["quarantine"]


def test_a_request_for_another_cluster_is_refused(run):
    assert codes(response(run, "other", REFUSED), "error") == ["wrong-cluster"]


def test_a_kubelet_that_the_cluster_does_not_hear_is_rolled_back(run):
    unheard = response(run, "unheard", STEP_FAILED)
    assert unheard["rolled_back"]
    assert "does not hear" in messages(unheard, "error")
    assert running(run, "unheard").configz["maxPods"] == 57


def test_fewer_places_are_refused_only_if_the_pods_on_every_page_do_not_fit(run):
    assert codes(response(run, "tight", REFUSED), "error") == ["needs-drain"]
    assert "restart-kubelet" in steps(response(run, "roomy"), "done")
    assert [pod["status"]["phase"] for pod in run.json("roomy.pods")["items"]] == ["Pending"] * 11
