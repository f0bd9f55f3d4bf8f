"""After each kind of failed join, the class says why and the next run joins."""

import pytest
from puppet_support import SECRET, run_on_node

pytestmark = pytest.mark.full

SETTINGS = {"kubelet_extra_config": {"maxPods": 57}}
FATAL = {"kubelet_extra_config": {"kubeReserved": {"memory": "900Ti"}}}
MARKER = "/var/lib/kubejoin/join-started"
CLEAN = f"test ! -e {MARKER} -a ! -e /etc/kubernetes/kubelet.conf\n"
RETRY = f"""
    converge good 2
    rig-snapshot joined
    test ! -e {MARKER} -a ! -e /etc/kubernetes/config.yaml
    converge again 0
"""
# Stands before kubeadm on PATH, to run it and interrupt the join at a chosen point.
INTERRUPT = """
    interrupted() {
      mkdir -p /opt/interrupt
      printf '#!/bin/bash\\n[[ $1 == join ]] || exec %s "$@"\\nkubeadm=%s\\n%s\\n' \\
        "$(type -P kubeadm)" "$(type -P kubeadm)" "$1" >/opt/interrupt/kubeadm
      chmod +x /opt/interrupt/kubeadm
      PATH=/opt/interrupt:$PATH converge "${@:2}"
    }
"""
UNTIL_STARTED = "until [[ -e /etc/kubernetes/bootstrap-kubelet.conf ]]; do sleep 0.01; done"
UNTIL_CERTIFIED = "until [[ -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; do sleep 0.01; done"


def recover(rig, tarballs, script, bad, version="1.34.3"):
    good = rig.credentials | SETTINGS
    steps = {"bad": good | bad, "good": good, "again": good, "tokenless": SETTINGS}
    run = run_on_node(rig, tarballs, version, INTERRUPT + script + RETRY, steps)
    assert run.snapshot("joined").configz["maxPods"] == 57
    return run


def test_a_wrong_token(rig, tarballs):
    bad = {"token": f"zzzzzz.{SECRET}", "timeouts": {"discovery": "3s"}}
    log = recover(rig, tarballs, "converge bad 6\n" + CLEAN, bad).text("bad.log")
    assert "could not find a JWS signature" in log
    assert "join_file" not in log


def test_a_join_that_outlasts_its_timeout(rig, tarballs):
    bad = {"token": f"zzzzzz.{SECRET}", "join_timeout": 3}
    run = recover(rig, tarballs, "converge bad 6\n" + CLEAN, bad)
    assert "longer than join_timeout (3 s)" in run.text("bad.log")


@pytest.mark.parametrize("version", ["1.29.4", "1.34.3"])
def test_a_kubelet_that_dies_during_the_join(rig, tarballs, version):
    run = recover(rig, tarballs, "converge bad 6\n" + CLEAN, FATAL, version)
    assert "invalid Node Allocatable configuration" in run.text("bad.log")


def test_a_kubelet_that_dies_just_after_kubeadm_has_succeeded(rig, tarballs):
    script = """interrupted '$kubeadm "$@" && systemctl stop kubelet' bad 6\n"""
    log = recover(rig, tarballs, script + CLEAN, {}).text("bad.log")
    assert "kubeadm finished, but the kubelet did not stay healthy" in log


def test_a_killed_kubeadm(rig, tarballs):
    script = f"""interrupted '({UNTIL_STARTED}; kill -KILL $$) & exec $kubeadm "$@"' bad 6\n"""
    assert "was killed by signal 9" in recover(rig, tarballs, script + CLEAN, {}).text("bad.log")


def test_puppet_and_kubeadm_killed_in_mid_join(rig, tarballs):
    script = f"""
        interrupted '({UNTIL_STARTED}; kill -KILL $PPID $$) & exec $kubeadm "$@"' bad 137
        test -e {MARKER} -a -e /etc/kubernetes/bootstrap-kubelet.conf
    """
    recover(rig, tarballs, script, {})


def test_a_left_marker_with_a_dead_kubelet_is_cleaned_up_once_there_is_a_token(rig, tarballs):
    script = f"""
        interrupted '({UNTIL_CERTIFIED}; kill -KILL $PPID $$) & exec $kubeadm "$@"' bad 137
        converge tokenless 4
        test -e {MARKER} -a -e /etc/kubernetes/kubelet.conf
    """
    assert "done: clean up an unfinished join" in recover(rig, tarballs, script, FATAL).text("good.log")


def test_a_left_marker_on_a_node_whose_kubelet_is_only_stopped_is_dropped(rig, tarballs):
    script = f"""
        interrupted '$kubeadm "$@"; systemctl stop kubelet; kill -KILL $PPID' bad 137
        : >systemctl.log
        converge tokenless 0 --noop
        mv tokenless.log noop.log
        test -e {MARKER} -a "$(systemctl is-active kubelet)" = inactive
        converge tokenless 2
        test ! -e {MARKER} -a ! -e /etc/kubernetes/config.yaml
        rig-snapshot joined
        converge tokenless 0
    """
    steps = {"bad": rig.credentials | SETTINGS, "tokenless": SETTINGS}
    run = run_on_node(rig, tarballs, "1.34.3", INTERRUPT + script, steps)
    assert run.snapshot("joined").configz["maxPods"] == 57
    assert "due: start the kubelet" in run.text("noop.log")
    assert "stop" not in run.text("systemctl.log")


def test_a_missing_kubeadm_is_named_before_anything_is_written(rig, tarballs):
    script = """
        rm /usr/bin/kubeadm
        converge first 6
        test ! -e /etc/kubernetes/config.yaml
    """
    steps = {"first": rig.credentials | {"kubernetes_version": "1.34.3"}}
    assert "kubeadm is not on PATH" in run_on_node(rig, tarballs, "1.34.3", script, steps).text("first.log")
