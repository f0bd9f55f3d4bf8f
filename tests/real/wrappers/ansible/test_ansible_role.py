"""The role on a node in the join rig. The binary's own tests cover how it recovers."""

import pytest
import yaml
from ansible_support import EXAMPLES, ROLE, played, succeeded

from harness.rig import STEADY_NODE, STOCK_RUNTIME

CREATE, DELETE = "Create a short-lived token", "Delete the token"
# The API server has this port, which no check of the request can know.
FATAL = {"kubelet_extra_config": {"port": 6443}}
FATAL_REASON = "6443: bind: address already in use"
REFRESH = "kubeadm upgrade node phase kubelet-config"


def pods(count, **options):
    return {"kubelet_extra_config": {"maxPods": count}} | options


def test_the_quick_start_joins_with_a_token_that_is_then_deleted(each_cluster):
    role = {"role": ROLE, "worker_token_host": "cp1"}
    keyword = {"hosts": "workers", "gather_facts": False, "check_mode": True, "roles": [role]}
    script = """
        before=$(tokens)
        play check $EXAMPLES/quick-start.yml --check
        play keyword /opt/keyword.json
        test -z "$(find /etc/kubernetes /var/lib/kubelet -type f)" -a ! -e /var/lib/kubejoin
        test "$(tokens)" = "$before"
        play first $EXAMPLES/quick-start.yml -vvv
        rig-snapshot joined
        test "$(tokens)" = "$before" -a ! -e /etc/kubernetes/config.yaml
        play second $EXAMPLES/quick-start.yml
    """
    run = each_cluster.run(script, files={"/opt/keyword.json": [keyword]})

    for name in ("check", "keyword"):
        assert "join" in succeeded(run, name).steps("would")
        assert CREATE not in played(run, name).results
    assert "maxPods: 200" in played(run, "check").output
    first, second = succeeded(run, "first"), succeeded(run, "second")
    assert "join" in first.steps("done")
    assert first.results[DELETE]["changed"]
    assert run.snapshot("joined").configz["maxPods"] == 200
    assert second.changed == 0
    assert CREATE not in second.results


def test_a_join_that_does_not_happen_says_why_and_leaves_no_token(cluster):
    delegated = {"worker_token_host": "cp1"}
    roles = {
        "refused": delegated | {"worker_config": {"kubelet_extra_config": {"maxPod": 5}}},
        "tokenless": delegated | {"worker_token_kubeconfig": "/no/admin.conf"},
        "fatal": delegated | {"worker_config": FATAL},
        "bare": {"worker_config": cluster.credentials | {"kubernetes_version": "1.34.3"}},
    }
    script = """
        before=$(tokens)
        role refused; role tokenless; role fatal -vvv
        test "$(tokens)" = "$before"
        rm "$(command -v kubeadm)"
        role bare
    """
    run = cluster.run(script, roles=roles)

    assert "maxPods" in played(run, "refused").failure
    assert CREATE not in played(run, "refused").results
    assert "Could not create a token on cp1" in played(run, "tokenless").failure
    assert "/no/admin.conf" in played(run, "tokenless").failure
    assert FATAL_REASON in played(run, "fatal").failure
    assert played(run, "fatal").results[DELETE]["changed"]
    assert "[missing-program]" in played(run, "bare").failure


def test_a_rollback_reaches_the_user_and_only_worker_retry_repeats_the_change(cluster):
    roles = {
        "join": {"worker_config": pods(57) | cluster.credentials},
        "fatal": {"worker_config": FATAL},
        "repeat": {"worker_config": FATAL},
        "retry": {"worker_config": FATAL, "worker_retry": True},
        "again": {"worker_config": pods(57)},
    }
    run = cluster.run("".join(f"role {name}; " for name in roles) + "rig-snapshot restored", roles=roles)

    for name in ("fatal", "retry"):
        assert FATAL_REASON in played(run, name).failure
        assert "rolled back" in played(run, name).failure
        assert played(run, name).converged["rolled_back"]
    assert "[failed-before]" in played(run, "repeat").failure
    assert "`worker_retry: true`" in played(run, "repeat").failure
    assert succeeded(run, "again").changed == 0
    assert run.snapshot("restored").configz["maxPods"] == 57


def test_settings_are_removed_only_by_an_empty_request(each_cluster):
    roles = {
        "join": {"worker_config": pods(57) | each_cluster.credentials},
        "misspelt": {"worker_conifg": pods(57)},
        "empty": {"worker_config": {}},
        "missing": {},
    }
    script = "role join; role misspelt; role missing; rig-snapshot kept; role empty --check"
    run = each_cluster.run(script, roles=roles)

    assert "worker_conifg" in played(run, "misspelt").failure
    assert run.snapshot("kept").configz["maxPods"] == 57
    assert "write-files" in succeeded(run, "empty").steps("would")
    assert "would remove maxPods" in played(run, "missing").failure
    assert "`worker_config: {}`" in played(run, "missing").failure


def test_a_failed_turn_is_the_last(each_cluster):
    """Both hosts are the rig's one node, so the second would be refused with failed-before if it ran."""
    roles = {
        "join": {"worker_config": pods(57) | each_cluster.credentials},
        "same": {"worker_config": pods(57), "worker_drain": True},
        "fatal": {"worker_config": FATAL, "worker_drain": True},
    }
    files = STEADY_NODE | {"/opt/twin.json": {"workers": {"hosts": {"twin": None}}}}
    script = "role join; role same -i /opt/twin.json -f 1; role fatal -i /opt/twin.json -f 1"
    run = each_cluster.run(script, roles=roles, files=files)

    assert "converge_in_turn.yml" not in succeeded(run, "same").output
    assert FATAL_REASON in played(run, "fatal").output
    assert "not touched, since the role failed on worker" in played(run, "fatal").failure


@pytest.mark.full
def test_the_examples_are_accepted_on_a_bare_node(cluster):
    playbooks = " ".join(f"$EXAMPLES/{name}.yml" for name in EXAMPLES)
    run = cluster.run(f"play examples {playbooks} --check", files=STOCK_RUNTIME)

    assert succeeded(run, "examples").output.count("would: kubeadm join") == len(EXAMPLES)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "live", "runtime"),
    [
        ("feature-gates", {"featureGates": {"QOSReserved": True}}, None),
        ("air-gapped", {}, 'sandbox_image = "registry.example/pause:3.10"'),
        ("swap", {"failSwapOn": False}, None),
        ("rook-attach-detach", {"enableControllerAttachDetach": True}, None),
        ("systemd-cgroup", {"cgroupDriver": "systemd"}, "SystemdCgroup = true"),
    ],
)
def test_an_example_joins_with_its_settings_live(cluster, name, live, runtime):
    script = f"""
        play first $EXAMPLES/{name}.yml
        rig-snapshot joined
        containerd config dump >containerd.toml
        play second $EXAMPLES/{name}.yml
    """
    without_attach = {"enableControllerAttachDetach": False}
    run = cluster.run(script, swap=name == "swap", files=STOCK_RUNTIME, cluster_kubelet=without_attach)

    succeeded(run, "first")
    assert live.items() <= run.snapshot("joined").configz.items()
    if runtime:
        assert runtime in run.text("containerd.toml")
        calls = run.text("systemctl.log")
        assert calls.index("restart containerd") < calls.index("restart kubelet")
    assert succeeded(run, "second").changed == 0


@pytest.mark.parametrize("version", [pytest.param("1.18.8", marks=pytest.mark.full), "1.34.3"])
def test_a_joined_node_changes_without_a_token(cluster, version):
    roles = {
        "preview": {"worker_config": pods(57), "worker_token_host": "cp1"},
        "join": {"worker_config": pods(57), "worker_token_host": "cp1"},
        "check": {"worker_config": pods(61)},
        "held": {"worker_config": pods(61), "worker_restart": False},
        "restart": {"worker_config": pods(61)},
        "again": {"worker_config": pods(61)},
    }
    script = """
        role preview --check
        role join
        role check --check
        role held
        rig-snapshot held
        role restart
        rig-snapshot restarted
        role again
    """
    run = cluster.run(script, version=version, roles=roles)

    assert "join" in succeeded(run, "preview").steps("would")
    assert "would: restart kubelet" in succeeded(run, "check").output
    assert succeeded(run, "held").converged["restart_required"] == ["kubelet"]
    assert "skipped: restart kubelet" in succeeded(run, "held").output
    assert run.snapshot("held").configz["maxPods"] == 57
    assert succeeded(run, "restart").changed == 1
    assert run.snapshot("restarted").configz["maxPods"] == 61
    assert succeeded(run, "again").changed == 0


@pytest.mark.full
def test_a_removed_setting_gets_the_clusters_value(cluster):
    roles = {"join": {"worker_config": pods(57) | cluster.credentials}, "removed": {"worker_config": {}}}
    script = "role join; role removed; rig-snapshot removed"
    run = cluster.run(script, version="1.29.4", roles=roles, cluster_kubelet={"maxPods": 200})

    assert REFRESH not in succeeded(run, "removed").output
    assert run.snapshot("removed").configz["maxPods"] == 200


@pytest.mark.full
def test_a_setting_that_apply_removed_is_refreshed_only_when_asked(cluster, binary):
    roles = {
        "join": {"worker_config": pods(57) | cluster.credentials},
        "unasked": {},
        "asked": {"worker_refresh": True},
        "again": {"worker_refresh": True},
    }
    script = """
        role join
        echo '{}' | /opt/kubejoin apply -
        role unasked; rig-snapshot unasked
        role asked; rig-snapshot asked
        role again
    """
    files = {"/opt/kubejoin": binary}
    run = cluster.run(script, version="1.29.4", roles=roles, files=files, cluster_kubelet={"maxPods": 200})

    assert REFRESH in succeeded(run, "unasked").output
    assert run.snapshot("unasked").configz["maxPods"] == 110
    assert run.snapshot("asked").configz["maxPods"] == 200
    assert succeeded(run, "again").changed == 0


@pytest.mark.full
def test_the_rolling_change_drains_changes_and_uncordons(cluster, repo):
    (play,) = yaml.safe_load((repo / "examples/ansible/rolling-change.yml").read_text())
    roles = {
        "join": {"worker_config": cluster.credentials},
        "undrained": {"worker_config": play["roles"][0]["worker_config"]},
    }
    script = """
        role join
        role undrained
        play rolling $EXAMPLES/rolling-change.yml
        rig-snapshot changed
        play again $EXAMPLES/rolling-change.yml
        play upgrade $EXAMPLES/rolling-change.yml -e worker_upgrade=true --check
    """
    run = cluster.run(script, roles=roles, files=STEADY_NODE)

    assert "needs-drain" in played(run, "undrained").failure
    assert "`worker_drain: true`" in played(run, "undrained").failure
    assert {"drain", "restart-kubelet", "uncordon"} <= set(succeeded(run, "rolling").steps("done"))
    assert run.snapshot("changed").configz["cpuManagerPolicy"] == "static"
    assert not run.snapshot("changed").node["spec"].get("unschedulable")
    assert succeeded(run, "again").changed == 0
    # The kubeadm that joined the node is still the installed one.
    assert succeeded(run, "upgrade").steps("would") == []
