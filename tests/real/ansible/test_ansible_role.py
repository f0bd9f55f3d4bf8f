"""The role on a real node: the join, the examples, and changes afterwards."""

import pytest
import yaml
from ansible_support import EXAMPLES, ROLE, played, succeeded

from harness.machine import need_programs

JOIN = "Restart a reconfigured runtime and run kubeadm join"


def pods(count, **options):
    return {"kubelet_extra_config": {"maxPods": count}} | options


def test_the_quick_start_takes_a_bare_node_to_joined(each_cluster):
    run = each_cluster.run("""
        secrets() { rig-api /api/v1/namespaces/kube-system/secrets | jq '.items | length'; }
        before=$(secrets)
        play check $EXAMPLES/quick-start.yml --check
        test -z "$(find /etc/kubernetes /var/lib/kubelet -type f)" -a ! -e /var/lib/kubejoin
        test "$(secrets)" = "$before"
        play first $EXAMPLES/quick-start.yml -vv
        rig-snapshot joined
        test ! -e /etc/kubernetes/config.yaml -a ! -e /var/lib/kubejoin/join-started
        play second $EXAMPLES/quick-start.yml
        test "$(secrets)" = $((before + 1))
    """)

    assert "Would run kubeadm join" in succeeded(run, "check").output
    assert succeeded(run, "first").results[JOIN]["changed"]
    assert run.snapshot("joined").configz["maxPods"] == 200
    assert succeeded(run, "second").changed == 0


@pytest.mark.full
def test_the_examples_are_accepted_on_a_bare_node(cluster):
    playbooks = " ".join(f"$EXAMPLES/{name}.yml" for name in EXAMPLES)
    run = cluster.run(f"play examples {playbooks} --check")

    assert succeeded(run, "examples").output.count("Would run kubeadm join") == len(EXAMPLES)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "live", "runtime"),
    [
        ("feature-gates", {"featureGates": {"QOSReserved": True}}, None),
        ("air-gapped", {}, 'sandbox_image = "registry.example/pause:3.10"'),
        ("swap", {"failSwapOn": False}, None),
        ("rook-attach-detach", {"enableControllerAttachDetach": False}, None),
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
    run = cluster.run(script, swap=name == "swap")

    succeeded(run, "first")
    assert live.items() <= run.snapshot("joined").configz.items()
    if runtime:
        assert runtime in run.text("containerd.toml")
        calls = run.text("systemctl.log")
        assert calls.index("restart containerd") < calls.index("restart kubelet")
    assert succeeded(run, "second").changed == 0


@pytest.mark.full
@pytest.mark.parametrize("version", ["1.18.8", "1.24.3", "1.29.4", "1.34.3"])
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

    succeeded(run, "preview")
    assert "Restart due: kubelet" in succeeded(run, "check").output
    assert succeeded(run, "held").results["Configure the node"]["changed"]
    assert "Restart due: kubelet" in succeeded(run, "held").output
    assert run.snapshot("held").configz["maxPods"] == 57
    assert succeeded(run, "restart").changed == 1
    assert run.snapshot("restarted").configz["maxPods"] == 61
    assert succeeded(run, "again").changed == 0


@pytest.mark.full
def test_the_check_mode_keyword_creates_no_token_and_joins_nothing(each_cluster):
    role = {"role": ROLE, "worker_token_host": "cp1"}
    play = {"hosts": "workers", "gather_facts": False, "check_mode": True, "roles": [role]}
    script = """
        secrets() { rig-api /api/v1/namespaces/kube-system/secrets | jq '.items | length'; }
        before=$(secrets)
        play keyword /opt/keyword.json
        test "$(secrets)" = "$before" -a -z "$(find /etc/kubernetes -type f)"
    """
    run = each_cluster.run(script, files={"/opt/keyword.json": [play]})

    assert "Would run kubeadm join" in succeeded(run, "keyword").output


@pytest.mark.full
def test_only_a_join_configuration_is_deleted_from_a_joined_node(each_cluster):
    foreign = "# Not a JoinConfiguration.\napiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"
    roles = {name: {} for name in ("foreign", "check", "spent")}
    script = """
        file=/etc/kubernetes/config.yaml
        kubeadm join --config /opt/by-hand.json
        rig-snapshot joined
        cp /opt/foreign.yaml $file; role foreign; cmp /opt/foreign.yaml $file
        cp /opt/by-hand.json $file; role check --check; test -e $file
        role spent; test ! -e $file
    """
    given = each_cluster.credentials
    discovery = {
        "apiServerEndpoint": given["controller_address"],
        "token": given["token"],
        "unsafeSkipCAVerification": True,
    }
    by_hand = {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": discovery},
    }
    files = {"/opt/foreign.yaml": foreign, "/opt/by-hand.json": by_hand}
    run = each_cluster.run(script, roles=roles, files=files)

    assert [succeeded(run, name).changed for name in roles] == [0, 1, 1]


@pytest.mark.full
def test_a_removed_setting_is_refreshed_only_when_asked(cluster):
    patched = pods(57) | cluster.credentials
    roles = {
        "join": {"worker_config": patched},
        "unasked": {},
        "patch": {"worker_config": patched},
        "asked": {"worker_refresh": True},
        "again": {"worker_refresh": True},
    }
    script = """
        role join; role unasked; rig-snapshot unasked
        role patch; role asked; rig-snapshot asked
        role again
    """
    run = cluster.run(script, version="1.29.4", roles=roles, cluster_kubelet={"maxPods": 200})

    assert "kubeadm upgrade node phase kubelet-config" in succeeded(run, "unasked").output
    assert run.snapshot("unasked").configz["maxPods"] == 110
    assert run.snapshot("asked").configz["maxPods"] == 200
    assert succeeded(run, "again").changed == 0


@pytest.mark.full
def test_the_rolling_change_drains_changes_and_uncordons(cluster, repo):
    need_programs("kubectl")
    (play,) = yaml.safe_load((repo / "examples/ansible/rolling-change.yml").read_text())
    undrained = play["vars"]["worker_config"] | {"allow": []}
    roles = {"join": {"worker_config": cluster.credentials}, "undrained": {"worker_config": undrained}}
    script = """
        role join
        role undrained
        on_control_plane=(-e '{"kubectl": "kubectl --kubeconfig /rig/cp/admin.conf"}')
        play rolling $EXAMPLES/rolling-change.yml "${on_control_plane[@]}"
        rig-snapshot changed
        play again $EXAMPLES/rolling-change.yml "${on_control_plane[@]}"
    """
    run = cluster.run(script, roles=roles)

    assert "needs-drain" in played(run, "undrained").failure
    results = succeeded(run, "rolling").results
    assert "node/worker drained" in results["Drain the node"]["stdout"]
    assert "node/worker uncordoned" in results["Uncordon it"]["stdout"]
    assert run.snapshot("changed").configz["cpuManagerPolicy"] == "static"
    assert succeeded(run, "again").changed == 0
