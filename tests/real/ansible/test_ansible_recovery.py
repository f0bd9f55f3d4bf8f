"""The role when a join or a restart goes wrong."""

import pytest
from ansible_support import played, succeeded

pytestmark = pytest.mark.full

SETTLE = "Keep the join if the kubelet is healthy"

# It passes every offline check, and the kubelet exits late in its start-up.
FATAL = {"kubelet_extra_config": {"kubeReserved": {"memory": "9000Gi"}}}
FATAL_REASON = "invalid Node Allocatable configuration"
GOOD = {"kubelet_extra_config": {"maxPods": 57}}

NO_TRACE = """
    test ! -e /etc/kubernetes/kubelet.conf -a ! -e /etc/kubernetes/bootstrap-kubelet.conf
    test ! -e /var/lib/kubejoin/join-started
"""


def variables(cluster, *requests):
    config = {key: value for request in (cluster.credentials, *requests) for key, value in request.items()}
    return {"worker_config": config, "worker_health_timeout": 10}


def kubeadm_that(action):
    """A kubeadm that runs shell code in place of `kubeadm join`, with the real one in $real."""
    wrapper = f'#!/bin/bash\nreal=/opt/real-kubeadm\n[[ $1 == join ]] || exec $real "$@"\n{action}\n'
    return {"/opt/wrapper/kubeadm": wrapper}


WITH_WRAPPER = """
    ln -s "$(realpath "$(command -v kubeadm)")" /opt/real-kubeadm
    chmod +x /opt/wrapper/kubeadm
    PATH=/opt/wrapper:$PATH"""


def assert_recovered(run):
    succeeded(run, "retry")
    assert run.snapshot("joined").configz["maxPods"] == 57


def test_a_change_that_kills_the_kubelet_is_rolled_back(each_cluster):
    roles = {
        "join": variables(each_cluster, GOOD),
        "fatal": {"worker_config": FATAL, "worker_health_timeout": 10},
        "again": {"worker_config": GOOD},
    }
    run = each_cluster.run("role join; role fatal; rig-snapshot restored; role again", roles=roles)

    failure = played(run, "fatal").failure
    assert "was rolled back" in failure
    assert FATAL_REASON in failure
    assert run.snapshot("restored").configz["maxPods"] == 57
    assert succeeded(run, "again").changed == 0


def test_a_rollback_that_does_not_help_is_reported(cluster):
    roles = {"join": variables(cluster), "change": variables(cluster, GOOD)}
    script = """
        role join
        echo KUBELET_EXTRA_ARGS=--no-such-flag >/etc/default/kubelet
        role change
        test -e /etc/kubernetes/kubelet.conf
    """
    failure = played(cluster.run(script, roles=roles), "change").failure

    assert "a rollback did not repair it" in failure
    assert "no-such-flag" in failure


def test_a_wrong_token(each_cluster):
    wrong = {"token": "abcdef.wrongwrongwrong0", "timeouts": {"discovery": "5s"}}
    roles = {"wrong": variables(each_cluster, GOOD, wrong), "retry": variables(each_cluster, GOOD)}
    run = each_cluster.run(f"role wrong -vv; {NO_TRACE} role retry; rig-snapshot joined", roles=roles)

    assert "couldn't validate the identity of the API Server" in played(run, "wrong").failure
    assert_recovered(run)


@pytest.mark.parametrize("version", ["1.29.4", "1.34.3"])
def test_a_kubelet_that_dies_during_the_join(cluster, version):
    roles = {"fatal": variables(cluster, FATAL), "retry": variables(cluster, GOOD)}
    run = cluster.run(f"role fatal; {NO_TRACE} role retry; rig-snapshot joined", version=version, roles=roles)

    assert FATAL_REASON in played(run, "fatal").failure
    assert_recovered(run)


def test_a_kubelet_that_dies_just_after_kubeadm_succeeds(cluster):
    crash = """
        $real "$@" && kill -KILL $(</rig/kubelet.pid) || exit
        { echo 'fatal error: the cause'; seq -f '  a stack frame %g' 5000; } >>/rig/out/kubelet.log
    """
    roles = {"dead": variables(cluster, GOOD), "retry": variables(cluster, GOOD)}
    script = f"{WITH_WRAPPER} role dead; {NO_TRACE} role retry; rig-snapshot joined"
    run = cluster.run(script, roles=roles, files=kubeadm_that(crash))

    failure = played(run, "dead").failure
    assert "The kubelet did not stay up after the join" in failure
    assert "status 0" in failure
    assert "fatal error: the cause" in failure
    assert_recovered(run)


def test_a_killed_kubeadm(cluster):
    kill = """
        $real "$@" &
        until [[ -e /etc/kubernetes/bootstrap-kubelet.conf ]]; do sleep 0.01; done
        kill -KILL $!
        cat /etc/kubernetes/bootstrap-kubelet.conf
        wait $!
    """
    roles = {"killed": variables(cluster, GOOD), "retry": variables(cluster, GOOD)}
    script = f"{WITH_WRAPPER} role killed; {NO_TRACE} role retry; rig-snapshot joined"
    run = cluster.run(script, roles=roles, files=kubeadm_that(kill))

    failure = played(run, "killed").failure
    assert "status 137" in failure
    assert "token: [token]" in failure
    assert_recovered(run)


def test_a_join_that_hangs_is_stopped(cluster):
    roles = {"hung": variables(cluster, {"controller_address": "127.0.0.1:1"}) | {"worker_join_timeout": 3}}

    assert "stopped after 3 seconds" in played(cluster.run("role hung", roles=roles), "hung").failure


def test_a_run_cut_short_after_a_good_join_keeps_the_join(cluster):
    roles = {
        "cut": variables(cluster, GOOD),
        "check": {"worker_config": GOOD},
        "retry": {"worker_config": GOOD},
    }
    script = f"""{WITH_WRAPPER} role cut
        rig-snapshot before
        role check --check
        test -e /var/lib/kubejoin/join-started -a -e /etc/kubernetes/config.yaml
        role retry
        rig-snapshot joined
        test ! -e /var/lib/kubejoin/join-started -a ! -e /etc/kubernetes/config.yaml
    """
    run = cluster.run(script, roles=roles, files=kubeadm_that('$real "$@"; kill -KILL $PPID'))

    assert played(run, "cut").status == 2
    succeeded(run, "check")
    assert "had succeeded" in played(run, "retry").results[SETTLE]["stdout"]
    assert_recovered(run)


def test_a_run_cut_short_in_a_bad_join_starts_again(cluster):
    cut = """
        $real "$@" &
        until [[ -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; do sleep 0.1; done
        kill -KILL $! $PPID
    """
    roles = {
        "cut": variables(cluster, FATAL),
        "tokenless": {"worker_config": GOOD, "worker_health_timeout": 5},
        "retry": {"worker_config": GOOD, "worker_token_host": "cp1", "worker_health_timeout": 5},
    }
    roles["check"] = roles["retry"]
    script = f"""{WITH_WRAPPER} role cut
        role tokenless
        role check --check
        test -e /etc/kubernetes/kubelet.conf -a -e /var/lib/kubejoin/join-started
        role retry
        rig-snapshot joined
    """
    run = cluster.run(script, roles=roles, files=kubeadm_that(cut))

    assert "The join needs token" in played(run, "tokenless").failure
    assert "Would run kubeadm join" in succeeded(run, "check").output
    assert "had failed" in played(run, "retry").results[SETTLE]["stdout"]
    assert_recovered(run)


def test_a_refused_record_stops_the_role_before_it_touches_the_node(cluster):
    more = {"kubelet_extra_config": {"maxPods": 61}}
    roles = {name: variables(cluster, more) for name in ("bare", "newer", "damaged", "adopted")}
    script = """
        state() { find /etc/kubernetes /var/lib/kubejoin /var/lib/kubelet/*.{yaml,env} /rig/kubelet.pid \\
          -type f -exec sha256sum {} +; }
        record=/var/lib/kubejoin/record.json
        install -D <(echo '{"format": 999}') $record
        role bare
        test -z "$(find /etc/kubernetes -type f)"
        rm $record
        role join
        echo '{"format": 999}' >$record; before=$(state); role newer; test "$(state)" = "$before"
        echo '{"form' >$record; before=$(state); role damaged; test "$(state)" = "$before"
        rm $record
        role adopted
        rig-snapshot adopted
    """
    run = cluster.run(script, roles=roles | {"join": variables(cluster, GOOD)})

    assert "[newer-record]" in played(run, "bare").failure
    assert "[newer-record]" in played(run, "newer").failure
    assert "[damaged-record]" in played(run, "damaged").failure
    assert "record.json is missing" in succeeded(run, "adopted").output
    assert run.snapshot("adopted").configz["maxPods"] == 61


def test_a_runtime_that_does_not_restart_stops_the_join_and_shows_its_log(cluster):
    roles = {
        "broken": variables(
            cluster, {"pause_image": "registry.example/pause:3.10", "configure_runtime": True}
        )
    }
    script = f"""
        sed -i '1i required_plugins = ["io.containerd.grpc.v1.absent"]' /etc/containerd/config.toml
        role broken
        {NO_TRACE}
    """
    failure = played(cluster.run(script, roles=roles), "broken").failure

    assert "The last log lines of containerd" in failure
    assert "io.containerd.grpc.v1.absent" in failure


def test_a_token_host_that_cannot_make_one_says_why(cluster):
    roles = {"none": {"worker_token_host": "cp1", "worker_token_kubeconfig": "/no/admin.conf"}}
    failure = played(cluster.run("role none", roles=roles), "none").failure

    assert "Could not create a token on cp1" in failure
    assert "/no/admin.conf" in failure
