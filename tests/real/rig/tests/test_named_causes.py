"""Failures whose cause kubeadm's own message does not name, and the remedies that kubejoin gives for them.

The fixture is one start of the rig. Its script only records, and the tests judge.
"""

import pytest

from harness.converge import STEP_FAILED, response, run_script, running
from harness.worker import codes, kubelet, messages

SCRIPT = r"""
    INFO=/api/v1/namespaces/kube-public/configmaps/cluster-info
    REQUESTS=/apis/certificates.k8s.io/v1/certificatesigningrequests

    move_server() {
        local before moved
        before=$(signature "$TOKEN")
        moved=$(rig-api $INFO | jq '{data: {kubeconfig: .data.kubeconfig}}' | sed "s/$1/$2/")
        api_patch $INFO "$moved"
        retry 20 signature_differs "$TOKEN" "$before"
    }
    move_server :6443 :6444
    attempt elsewhere impatient
    move_server :6444 :6443

    rig-api /apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kubeadm:node-autoapprove-bootstrap \
        -X DELETE -o /dev/null
    converge unapproved impatient
    rig-api $REQUESTS >unapproved.requests

    approve_as_told() {
        local name
        name=$(grep -oP 'kubectl certificate approve \K[^`]+' approved.stderr)
        api_patch "$REQUESTS/$name/approval" \
            '{"status": {"conditions": [{"type": "Approved", "status": "True"}]}}'
    }
    while_waiting approved join approve_as_told

    systemctl stop kubelet
    rm /var/lib/kubelet/config.yaml
    converge refreshed join --refresh
    snapshot refreshed
"""


@pytest.fixture(scope="module")
def runs(rig, binary):
    join = rig.credentials | kubelet(maxPods=57)
    requests = {"join": join, "impatient": join | {"timeouts": {"discovery": "1s", "tlsBootstrap": "2s"}}}
    return run_script(rig, binary, "1.34.3", SCRIPT, requests)


def test_an_address_from_cluster_info_is_named_before_anything_is_written(runs):
    failed = response(runs, "elsewhere", STEP_FAILED)
    assert codes(failed, "error") == ["api-unreachable"]
    assert "cluster-info names 127.0.0.1:6444" in messages(failed, "error")
    assert runs.text("elsewhere.touched") == ""


def test_a_request_that_nobody_approves_is_named_before_kubeadms_words(runs):
    failed = response(runs, "unapproved", STEP_FAILED)
    (request,) = runs.json("unapproved.requests")["items"]
    assert codes(failed, "error") == ["certificate-pending"]
    cause, _, quoted = messages(failed, "error").partition("kubeadm failed")
    assert request["metadata"]["name"] in cause
    assert quoted


def test_approving_the_request_that_a_join_names_lets_it_finish(runs):
    assert response(runs, "approved")["membership"] == "worker"


def test_a_refresh_brings_a_lost_config_back(runs):
    response(runs, "refreshed")
    assert running(runs, "refreshed").configz["maxPods"] == 57
