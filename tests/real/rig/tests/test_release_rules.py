"""Rules that hold in some releases only, confirmed with the programs on both sides of them."""

import pytest

from harness.worker import messages

GATE = "KubeletCrashLoopBackOffMax"
JOIN_MAY_FAIL = """
    apply first
    if run_from first command &>join.log; then touch joined; fi
"""


def test_a_gate_that_filled_in_a_field_can_be_turned_off(worker):
    """From 1.35 the gate is on by default. Here the cluster's config stands in for that."""
    script = """
        join first
        sed -i '/crashLoopBackOff/,+1d' /etc/kubernetes/kubelet.conf.d/*
        if restart without-null; then exit 1; fi
    """
    requests = {"first": {"feature_gates": {GATE: False}}}
    run = worker.run("1.34.3", script, requests, cluster_kubelet={"featureGates": {GATE: True}})
    assert run.snapshot("first").configz["featureGates"][GATE] is False
    assert f"FeatureGate {GATE} not enabled" in run.text("kubelet.log")


@pytest.mark.full
@pytest.mark.parametrize(
    ("version", "folder"), [("1.24.3", ""), ("1.29.4", "/var/lib/kubelet"), ("1.30.3", ""), ("1.34.3", "")]
)
def test_a_relative_path_begins_where_kubejoin_says(worker, version, folder):
    """The kubelet stops unless it finds the CA, and only that folder has it."""
    ca = {"authentication": {"x509": {"clientCAFile": "clients.crt"}}}
    script = f"""
        install -D /rig/cp/pki/ca.crt {folder}/clients.crt
        join first
    """
    run = worker.run(version, script, {"first": {"kubelet_extra_config": ca}})
    assert f"takes it for {folder}/clients.crt," in messages(run.json("first.json"), "note")
    assert run.snapshot("first").configz["authentication"]["x509"]["clientCAFile"].endswith("clients.crt")


@pytest.mark.full
@pytest.mark.parametrize(("version", "joins"), [("1.21.2", False), ("1.22.4", True)])
def test_a_second_ca_hash_counts_where_kubejoin_does_not_warn(worker, version, joins):
    script = """
        jq '.discovery_token_hash |= ["ab" * 32, .]' /opt/requests/first.json >request.json
        mv request.json /opt/requests/first.json
    """
    run = worker.run(version, script + JOIN_MAY_FAIL, {"first": {"timeouts": {"discovery": "20s"}}})
    assert (run.directory / "joined").exists() == joins
    assert ("only the first" in messages(run.json("first.json"), "warning")) != joins


@pytest.mark.full
def test_a_name_too_long_for_a_label_never_registers(worker):
    script = """
        apply first
        run_from first command &>join.log &
        timeout 60 bash -c 'until grep -s "no more than 63" kubelet.log; do sleep 1; done'
    """
    request = {"node_name": "a" * 32 + "." + "b" * 31, "allow": ["join-would-fail"]}
    run = worker.run("1.34.3", script, {"first": request})
    assert "at most 63" in messages(run.json("first.json"), "warning")
    assert "Unable to register node" in run.text("kubelet.log")
