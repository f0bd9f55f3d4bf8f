"""What a failed join or a killed `leave` leaves for the next run, and what is shown of kubeadm's output.

The fixture is one start of the rig. Its script only records, and the tests judge.
"""

import pytest

from harness.converge import KILLED, STATIC, STEP_FAILED, faulted, node_names, response, run_script, running
from harness.worker import codes

# By then the kubelet has its certificate and its state files.
FAIL_LATE = '/usr/bin/kubeadm "$@"; rig-snapshot before-failure; exit 1'
# The real kubeadm prints no token, so this shows that one would be hidden.
LEAK = 'echo "the token is $TOKEN."'


@pytest.fixture(scope="module")
def runs(rig, binary):
    requests = {
        "join": rig.credentials,
        "renamed": rig.credentials | {"node_name": "renamed"},
        "static": rig.credentials | STATIC,
    }
    script = f"""
        has_node() {{ rig-api /api/v1/nodes | jq -e '.items[0]'; }}
        for name in renamed static; do
            reset_node
            with_fault '>kubeadm join' '{FAIL_LATE}' converge $name.failed join
            find /var/lib/kubelet -name 'kubelet-client*' -o -name '[cm]*_manager_state' >$name.left
            rig-api /api/v1/nodes -X DELETE -o /dev/null
            converge $name $name --join-timeout 40
            retry 10 has_node || :
            save_cluster $name
        done
        snapshot static

        reset_node
        with_fault '>kubeadm join.*>systemctl show --property[^;]*;$' 'exit 1' converge show join

        join_afresh
        KILL_AT='<systemctl stop kubelet' record killed leave --yes --kubeconfig /rig/cp/admin.conf
        save_cluster killed
        record killed.next leave --yes --kubeconfig /rig/cp/admin.conf
        save_cluster killed.next

        reset_node
        with_fault '>kubeadm join' '{LEAK}' converge verbose-join join --verbose
    """
    return run_script(rig, binary, "1.34.3", script, requests)


def test_a_failed_join_leaves_no_certificate_and_no_state(runs):
    assert codes(faulted(runs, "renamed.failed", STEP_FAILED), "error") == ["join-failed"]
    running(runs, "before-failure")
    assert runs.text("renamed.left") == ""


def test_the_join_after_a_failed_one_may_have_another_name(runs):
    faulted(runs, "renamed.failed", STEP_FAILED)
    response(runs, "renamed")
    assert node_names(runs, "renamed") == ["renamed"]


def test_the_join_after_a_failed_one_may_have_another_cpu_policy(runs):
    faulted(runs, "static.failed", STEP_FAILED)
    response(runs, "static")
    assert running(runs, "static").configz["cpuManagerPolicy"] == "static"


def test_one_failed_question_to_systemd_does_not_end_a_join(runs):
    assert faulted(runs, "show")["membership"] == "worker"


def test_a_leave_that_was_killed_in_the_reset_still_deletes_the_node(runs):
    response(runs, "killed", KILLED)
    assert node_names(runs, "killed") == ["worker"]
    response(runs, "killed.next")
    assert node_names(runs, "killed.next") == []


def test_verbose_shows_kubeadms_whole_output_without_the_token(runs, rig):
    faulted(runs, "verbose-join")
    shown = runs.text("verbose-join.stderr")
    assert all(words in shown for words in ("the token is", "[preflight]", "This node has joined")), shown
    assert rig.credentials["token"].partition(".")[2] not in shown


@pytest.mark.full
def test_a_join_may_take_as_long_as_the_requests_timeouts_allow(rig, binary):
    requests = {"patient": rig.credentials | {"timeouts": {"tlsBootstrap": "20m"}}}
    # Past the 600 seconds that a join gets otherwise.
    script = "with_fault '>kubeadm join' 'sleep 605' converge patient patient"
    assert faulted(run_script(rig, binary, "1.34.3", script, requests), "patient")["membership"] == "worker"
