"""The class from its tarball, joining and changing a real node."""

import re

import pytest
from puppet_support import literal, run_on_node

SETTINGS = {"kubelet_extra_config": {"maxPods": 57}}
EACH_ROUTE = pytest.mark.parametrize("version", ["1.24.3", "1.29.4", "1.34.3"])


def restarts(run):
    return [line for line in run.text("systemctl.log").splitlines() if line.startswith("restart")]


def test_the_quick_start_joins_a_bare_node_and_the_second_run_changes_nothing(rig, tarballs, repo):
    manifest = (repo / "examples/puppet/quick-start.pp").read_text()
    assert manifest in (repo / "docs/puppet.md").read_text()
    for word, value in zip(("ADDRESS", "TOKEN", "HASH"), rig.credentials.values(), strict=True):
        manifest = manifest.replace(word, value)
    steps = {"first": {"fail_swap_on": False, "feature_gates": "QOSReserved=true"}}
    script = """
        converge first 0 --noop
        mv first.log noop.log
        test ! -e /usr/local/bin/kubejoin -a ! -e /var/lib/kubejoin -a -z "$(ls -A /etc/kubernetes)"
        converge first 2 --debug
        rig-snapshot joined
        test -x /usr/local/bin/kubejoin -a ! -e /etc/kubernetes/config.yaml
        : >systemctl.log
        converge first 0
    """
    run = run_on_node(rig, tarballs, "1.34.3", script, steps, {"/opt/site.pp": manifest}, swap=True)
    assert "due: kubeadm join --config /etc/kubernetes/config.yaml" in run.text("noop.log")
    live = run.snapshot("joined").configz
    assert (live["maxPods"], live["failSwapOn"], live["featureGates"]["QOSReserved"]) == (60, False, True)
    assert run.snapshot("joined").node["metadata"]["labels"]["example.com/pool"] == "blue"
    assert not restarts(run)


@pytest.mark.full
def test_the_quick_start_with_the_line_that_kubeadm_prints(rig, tarballs, repo):
    manifest = (repo / "examples/puppet/quick-start.pp").read_text()
    script = """
        puppet module install /opt/kubejoin-kubejoin-*.tar.gz --ignore-dependencies
        line=$(kubeadm token create --print-join-command --kubeconfig /rig/cp/admin.conf)
        sed -i "s|kubeadm join [^']*|$line|" /opt/worker.pp
        puppet apply /opt/worker.pp
        rig-snapshot joined
        puppet apply --detailed-exitcodes /opt/worker.pp
    """
    files = {f"/opt/{tarballs.puppet.name}": tarballs.puppet, "/opt/worker.pp": manifest}
    assert rig.run("1.34.3", script, files=files).snapshot("joined").configz["maxPods"] == 60


@pytest.mark.full
@EACH_ROUTE
def test_a_joined_node_takes_a_change_with_no_token_and_rolls_back_a_fatal_one(rig, tarballs, version):
    change = {"kubelet_extra_config": {"maxPods": 61}}
    fatal = {"kubelet_extra_config": {"maxPods": 62, "kubeReserved": {"memory": "900Ti"}}}
    steps = {"first": rig.credentials | SETTINGS, "held": change | {"restart": False}}
    script = """
        converge first 2
        converge change 0 --noop
        mv change.log noop.log
        converge held 2
        converge held 0
        rig-snapshot held
        converge change 2
        rig-snapshot changed
        converge fatal 6
        rig-snapshot restored
        converge change 0
    """
    run = run_on_node(rig, tarballs, version, script, steps | {"change": change, "fatal": fatal})
    assert "due: restart kubelet" in run.text("noop.log")
    assert "A restart is due but switched off: kubelet" in run.text("held.log")
    assert [run.snapshot(name).configz["maxPods"] for name in ("held", "changed", "restored")] == [57, 61, 61]
    assert "rolled back, and the kubelet is healthy again" in run.text("fatal.log")
    assert "invalid Node Allocatable configuration" in run.text("fatal.log")


@pytest.mark.full
def test_a_reconfigured_runtime_restarts_before_the_join(rig, tarballs):
    request = rig.credentials | {"pause_image": "registry.example/pause:3.10", "configure_runtime": True}
    script = """
        converge first 2
        rig-snapshot joined
        converge first 0
    """
    run = run_on_node(rig, tarballs, "1.34.3", script, {"first": request})
    assert restarts(run) == ["restart containerd", "restart kubelet"]
    assert "registry.example/pause:3.10" in run.text("containerd.log")


@pytest.mark.full
def test_an_allowed_policy_change_clears_the_managers_state(rig, tarballs):
    static = {"kubelet_extra_config": {"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "500m"}}}
    allowed = static | {"allow": ["needs-drain:cpuManagerPolicy"]}
    script = """
        converge first 2
        rig-snapshot joined
        converge refused 4
        converge allowed 2
        rig-snapshot changed
        converge allowed 0
    """
    steps = {"first": rig.credentials, "refused": static, "allowed": allowed}
    run = run_on_node(rig, tarballs, "1.34.3", script, steps)
    assert "needs-drain" in run.text("refused.log")
    assert run.snapshot("changed").configz["cpuManagerPolicy"] == "static"


@pytest.mark.full
def test_the_clusters_config_is_fetched_again_only_when_asked(rig, tarballs):
    script = """
        converge first 2
        converge removed 2
        rig-snapshot removed
        converge refreshed 2
        rig-snapshot refreshed
        converge refreshed 0
    """
    steps = {"first": rig.credentials | SETTINGS, "removed": {}, "refreshed": {"refresh": True}}
    run = run_on_node(rig, tarballs, "1.29.4", script, steps, cluster_kubelet={"maxPods": 200})
    assert [run.snapshot(name).configz["maxPods"] for name in ("removed", "refreshed")] == [110, 200]


@pytest.mark.full
def test_the_documented_use_of_render_gives_files_that_join(rig, tarballs, repo):
    (usage,) = re.findall(r"```puppet\n(\$worker = .*?)```", (repo / "docs/puppet.md").read_text(), re.DOTALL)
    files = {"/opt/site.pp": f"$request = {literal(rig.credentials | SETTINGS)}\n{usage}"}
    script = """
        converge first 2
        kubeadm join --config /etc/kubernetes/config.yaml
        rig-snapshot joined
        converge first 0
    """
    run = run_on_node(rig, tarballs, "1.34.3", script, {"first": {}}, files)
    assert run.snapshot("joined").configz["maxPods"] == 57


@pytest.mark.full
def test_a_join_by_hand_loses_its_join_file_but_a_control_planes_file_stays(rig, tarballs):
    script = """
        converge first 2
        test ! -e /etc/kubernetes/kubelet.conf
        kubeadm join --config /etc/kubernetes/config.yaml
        converge first 2
        test ! -e /etc/kubernetes/config.yaml
        rig-snapshot joined
        printf '# No JoinConfiguration.\\nkind: ClusterConfiguration\\n' >/etc/kubernetes/config.yaml
        converge first 0
        test -e /etc/kubernetes/config.yaml
    """
    run = run_on_node(
        rig, tarballs, "1.34.3", script, {"first": rig.credentials | SETTINGS | {"join": False}}
    )
    assert run.snapshot("joined").configz["maxPods"] == 57
