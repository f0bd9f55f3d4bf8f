"""When a drain is due, and how it ends if the kubelet, the Node or the API server is gone.

The fixture is one start of the rig. Its script only records, and the tests judge.
"""

import pytest

from harness.converge import (
    KILLED,
    REFUSED,
    STATIC,
    STEP_FAILED,
    is_cordoned,
    node_names,
    response,
    restarts,
    run_script,
    running,
    unevicted_pods,
)
from harness.rig import STEADY_NODE
from harness.worker import codes, kubelet, steps

# Each request's field, and its value there.
DISRUPTIVE = {
    "cpu-options": ("cpuManagerPolicyOptions", {"full-pcpus-only": "true"}),
    "driver": ("cgroupDriver", "cgroupfs"),
}
DEADLINE = 5
SECONDS_TO_UNCORDON = 10
SECONDS_FOR_A_BUSY_MACHINE = 8


@pytest.fixture(scope="module")
def drains(rig, binary):
    requests = {
        "join": rig.credentials,
        "plain": {},
        "static": STATIC,
        "join-static": rig.credentials | STATIC,
    }
    for name, (field, value) in DISRUPTIVE.items():
        requests[name] = kubelet(**STATIC["kubelet_extra_config"], **{field: value})
    requests["driver"]["allow"] = ["cgroup-driver-mismatch"]
    script = f"""
        for name in cpu-options driver; do
            join_afresh join-static
            converge $name $name --drain
            record $name.rollback rollback
            converge $name.undrained static
            snapshot $name.undrained
            converge $name.drained static --drain
            snapshot $name.drained
        done

        # start_drain NAME [FLAG...]: returns while the drain waits for a pod.
        start_drain() {{
            create_pod "$1" example.com/held
            converge "$1" static --drain "${{@:2}}" &
            await_eviction "$1"
        }}
        kill_drain() {{ start_drain "$1"; kill -KILL "$(<"$1.calls.pid")"; wait $!; delete_pods; }}

        join_afresh
        kill_drain own
        save_cluster own
        converge own.next plain; save_cluster own.next
        kill_drain theirs
        set_unschedulable null
        set_unschedulable true
        converge theirs.next plain; save_cluster theirs.next
        set_unschedulable null

        # time_the_rest NAME: of the run in the background.
        time_the_rest() {{
            local began=$SECONDS
            retry 35 test -e "$1.status" || kill -KILL "$(<"$1.calls.pid")"
            echo $((SECONDS - began)) >"$1.seconds"
            wait $!
        }}
        for name in a b c d e; do create_pod $name; done
        stall_evictions
        converge evictions static --drain --drain-timeout {DEADLINE} &
        time_the_rest evictions
        save_cluster evictions
        allow_evictions
        delete_pods

        start_drain server --drain-timeout {DEADLINE}
        kill -STOP "$(</rig/kube-apiserver.pid)"
        time_the_rest server
        kill -CONT "$(</rig/kube-apiserver.pid)"
        delete_pods

        start_drain unlimited --drain-timeout 0
        sleep 4
        release_pod unlimited
        wait $!
        snapshot unlimited

        join_afresh
        create_pod app
        systemctl stop kubelet
        converge down static --drain --drain-timeout 10
        snapshot down; save_cluster down

        join_afresh
        rig-api /api/v1/nodes/worker -X DELETE -o /dev/null
        converge deleted.dry static --drain --dry-run
        converge deleted static --drain

        join_afresh
        create_pod app
        systemctl stop kubelet
        record leave leave --yes --kubeconfig /rig/cp/admin.conf --drain-timeout 10
        save_cluster leave
    """
    return run_script(rig, binary, "1.34.3", script, requests, files=STEADY_NODE)


@pytest.mark.parametrize("name", DISRUPTIVE)
def test_the_rollback_of_a_drained_change_needs_a_drain_too(drains, name):
    field, value = DISRUPTIVE[name]
    assert "drain" in steps(response(drains, name), "done")
    response(drains, f"{name}.rollback")
    assert codes(response(drains, f"{name}.undrained", REFUSED), "error") == ["needs-drain"]
    assert restarts(drains, f"{name}.undrained") == []
    assert running(drains, f"{name}.undrained").configz[field] == value
    assert "drain" in steps(response(drains, f"{name}.drained"), "done")
    assert running(drains, f"{name}.drained").configz.get(field) != value


def test_the_cordon_of_a_killed_drain_is_lifted_by_the_next_run(drains):
    response(drains, "own", KILLED)
    response(drains, "own.next")
    assert (is_cordoned(drains, "own"), is_cordoned(drains, "own.next")) == (True, False)


def test_an_administrators_later_cordon_stays(drains):
    response(drains, "theirs", KILLED)
    response(drains, "theirs.next")
    assert is_cordoned(drains, "theirs.next")


@pytest.mark.parametrize("name", ["evictions", "server"])
def test_the_timeout_is_one_deadline_for_calls_that_hang(drains, name):
    assert int(drains.text(f"{name}.seconds")) <= DEADLINE + SECONDS_TO_UNCORDON + SECONDS_FOR_A_BUSY_MACHINE
    assert "drain" in steps(response(drains, name, STEP_FAILED), "failed")
    assert restarts(drains, name) == []


def test_a_drain_that_ran_out_of_time_lifts_its_cordon(drains):
    assert not is_cordoned(drains, "evictions")


def test_a_timeout_of_zero_is_no_limit(drains):
    assert "drain" in steps(response(drains, "unlimited"), "done")
    assert running(drains, "unlimited").configz["cpuManagerPolicy"] == "static"


def test_a_change_drains_and_finishes_while_the_kubelet_is_down(drains):
    response(drains, "down")
    assert running(drains, "down").configz["cpuManagerPolicy"] == "static"
    assert (unevicted_pods(drains, "down"), is_cordoned(drains, "down")) == ([], False)


def test_leave_drains_and_finishes_while_the_kubelet_is_down(drains):
    assert response(drains, "leave")["membership"] == "bare"
    assert (unevicted_pods(drains, "leave"), node_names(drains, "leave")) == ([], [])


@pytest.mark.parametrize("name", ["deleted", "deleted.dry"])
def test_no_drain_is_claimed_without_a_node(drains, name):
    answer = response(drains, name)
    assert "drain" not in steps(answer, "done") + steps(answer, "would")
    assert [item for item in answer["findings"] if "run drains" in f"{item['message']} {item['help']}"] == []
