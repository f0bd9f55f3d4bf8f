"""A change on a node with a hand edit, a lost record, or a machine that fails part of the way.

The fixture is one start of the rig. Its script only records, and the tests judge.
"""

import pytest

from harness.converge import (
    FATAL,
    FATAL_LINE,
    STATIC,
    STEP_FAILED,
    faulted,
    is_cordoned,
    response,
    run_script,
    running,
)
from harness.rig import STEADY_NODE
from harness.worker import codes, kubelet, live, messages

IO_FAILED = 2
FIRST_SHOW_AFTER_RESTART = "<systemctl (re)?start kubelet[^;]*;.*>systemctl show[^;]*;$"


@pytest.fixture(scope="module")
def changes(rig, binary):
    requests = {str(pods): kubelet(maxPods=pods) for pods in (90, 91, 92)}
    requests |= {
        "join": kubelet(maxPods=80) | rig.credentials,
        "fatal": FATAL,
        "static": STATIC,
        "protected": kubelet(maxPods=93, protectKernelDefaults=True) | {"configure_host": True},
    }
    script = f"""
        RECORD=/var/lib/kubejoin/record.json
        join_afresh
        sed -i 's/maxPods: 80/maxPods: 90/w edited.line' /etc/kubernetes/kubelet.conf.d/50-kubejoin.conf
        test -s edited.line
        converge edited 90; snapshot edited

        converge withheld 91 --no-restart
        rm $RECORD
        converge no-record 91; snapshot no-record

        join_afresh
        record whole status
        cp -p $RECORD /opt/record.json
        truncate --size 40 $RECORD
        record truncated status
        cp -p /opt/record.json $RECORD

        with_fault '{FIRST_SHOW_AFTER_RESTART}' 'exit 1' converge show-sound 92
        snapshot show-sound
        with_fault '{FIRST_SHOW_AFTER_RESTART}' 'exit 1' converge show-fatal fatal
        snapshot show-fatal

        # The rig covers this sysctl with a plain file. Any kubelet that starts must be able to set it.
        join_afresh
        sysctl=/proc/sys/vm/overcommit_memory
        echo 0 >$sysctl
        mount -o remount,bind,ro $sysctl
        with_fault '>systemctl (re)?start kubelet' "mount -o remount,bind,rw $sysctl" converge host protected
        mount -o remount,bind,rw $sysctl
        find /etc/sysctl.d -name '*kubejoin*' >host.files
        systemctl restart kubelet
        snapshot host
        echo 1 >$sysctl

        join_afresh
        wrapper=(strace -o io.trace -P /var/lib/kubelet/cpu_manager_state
            -e inject=unlink,unlinkat:error=EIO:when=1)
        converge io static --drain
        snapshot io; save_cluster io
    """
    return run_script(rig, binary, "1.34.3", script, requests, files=STEADY_NODE)


def rolled_back(run, name):
    assert int(run.text(f"{name}.status")) in (IO_FAILED, STEP_FAILED)
    failed = run.json(f"{name}.json")
    assert failed["rolled_back"], failed
    return failed


def test_a_hand_edit_that_the_request_then_asks_for_is_restarted_into(changes):
    assert response(changes, "edited")["changed"]
    assert running(changes, "edited").configz["maxPods"] == 90


def test_a_restart_stays_due_without_the_record(changes):
    assert response(changes, "withheld")["restart_required"] == ["kubelet"]
    response(changes, "no-record")
    assert running(changes, "no-record").configz["maxPods"] == 91


def test_status_reports_a_damaged_record(changes):
    assert response(changes, "whole")["in_sync"]
    assert int(changes.text("truncated.status")) != 0
    assert "damaged-record" in codes(changes.json("truncated.json"), "error")


def test_one_failed_question_to_systemd_does_not_fail_a_change(changes):
    assert faulted(changes, "show-sound")["in_sync"]
    assert running(changes, "show-sound").configz["maxPods"] == 92


def test_one_failed_question_to_systemd_does_not_skip_the_rollback(changes):
    assert FATAL_LINE in messages(faulted(changes, "show-fatal", STEP_FAILED), "error")
    rolled_back(changes, "show-fatal")
    assert running(changes, "show-fatal").configz["maxPods"] == 92


def test_a_sysctl_that_cannot_be_set_is_rolled_back(changes):
    assert "overcommit_memory" in messages(rolled_back(changes, "host"), "error")
    assert changes.text("host.files") == ""
    assert live(running(changes, "host"), "maxPods", "protectKernelDefaults") == (80, None)


def test_an_io_error_between_stop_and_start_is_rolled_back(changes):
    assert "INJECTED" in changes.text("io.trace")
    assert "cpu_manager_state" in messages(rolled_back(changes, "io"), "error")
    assert live(running(changes, "io"), "maxPods", "cpuManagerPolicy") == (80, "none")
    assert not is_cordoned(changes, "io")
