"""`converge`, the role and the class under a real systemd, with pods. All share one boot."""

import json

import pytest

from harness.front_ends import ANY_TOKEN, Class, Command, Role
from harness.node import NODE, NODE_RELEASE, eventually
from harness.worker import codes, kubelet, messages, steps

HELD_PORT = 10260
FIRST = kubelet(maxPods=57, podsPerCore=40)
CHANGED = kubelet(maxPods=61)
STATIC = kubelet(maxPods=61, cpuManagerPolicy="static", reservedSystemCPUs="0")
# It passes every check: only the kubelet finds out that the port is taken.
FATAL = kubelet(maxPods=70, port=HELD_PORT)
FATAL_LINE = f"{HELD_PORT}: bind: address already in use"


def hold_port(node):
    node.run(f"""
        systemctl is-active port-holder ||
          systemd-run --unit=port-holder socat TCP-LISTEN:{HELD_PORT},fork,reuseaddr /dev/null
    """)


def process(node):
    """Differs after any restart of the kubelet."""
    unit = node.unit()
    assert unit["SubState"] == "running"
    return unit["MainPID"], unit["InvocationID"]


def crash_loop(node, flag):
    """Have systemd restart a kubelet that dies of someone else's flag."""
    node.put("/etc/default/kubelet", f"KUBELET_EXTRA_ARGS={flag}\n")
    node.run("systemctl restart kubelet")
    eventually(lambda: node.unit()["SubState"] == "auto-restart", "the kubelet has died")


@pytest.fixture(scope="module")
def command(node, binary):
    return Command(node, binary)


@pytest.fixture(scope="module")
def role(node, ansible_newest, tarballs, k8s, tmp_path_factory):
    return Role(node, ansible_newest, tarballs.ansible, k8s(NODE_RELEASE), tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def puppet_class(node, tarballs):
    return Class(node, tarballs.puppet)


@pytest.fixture
def joined(node, command):
    """A healthy worker that runs CHANGED, whatever the last test left."""
    node.run("systemctl unmask kubelet; echo KUBELET_EXTRA_ARGS= >/etc/default/kubelet")
    outcome = command.converge(CHANGED, join=True, retry=True)
    assert outcome.ok, outcome


@pytest.mark.parametrize("name", ["command", "role", pytest.param("puppet_class", marks=pytest.mark.full)])
def test_the_life_of_a_worker(node, request, name):
    converge = request.getfixturevalue(name).converge
    node.reset()
    began = node.run("date +%s").stdout.strip()

    join = converge(FIRST, join=True)
    assert (join.ok, join.changed) == (True, True), join
    assert (node.configz()["maxPods"], node.configz()["podsPerCore"]) == (57, 40)
    node.run("test ! -e /etc/kubernetes/config.yaml")
    journal = node.run(f"journalctl -t kubejoin -o cat --since @{began}").stdout
    assert "join" in journal
    assert "50-kubejoin.conf" in journal
    assert not ANY_TOKEN.search(journal), journal
    node.start_pod("first")
    pods = node.pod_processes()

    change = converge(CHANGED)
    assert (change.ok, change.changed) == (True, True), change
    settings = node.configz()
    assert (settings["maxPods"], settings.get("podsPerCore")) == (61, None)

    hold_port(node)
    fatal = converge(FATAL)
    assert not fatal.ok, fatal
    assert FATAL_LINE in fatal.output
    assert node.configz() == settings
    restored = process(node)

    repeat = converge(FATAL)
    assert not repeat.ok, repeat
    assert "failed-before" in repeat.output
    assert FATAL_LINE in repeat.output
    assert process(node) == restored

    again = converge(CHANGED)
    assert (again.ok, again.changed) == (True, False), again
    assert process(node) == restored
    assert node.pod_processes() == pods

    node.reboot()
    assert node.configz() == settings
    rebooted = converge(CHANGED)
    assert (rebooted.ok, rebooted.changed) == (True, False), rebooted


@pytest.mark.usefixtures("joined")
class TestTheCommandOnAJoinedNode:
    def test_a_stopped_kubelet_is_started_only_where_restarts_are_allowed(self, node, command):
        node.run("systemctl stop kubelet")
        withheld = command.converge(CHANGED, restart=False)
        assert (withheld.ok, withheld.changed, withheld.response["in_sync"]) == (True, False, False), withheld
        assert codes(withheld.response, "warning") == ["kubelet-unhealthy"]
        assert node.unit()["ActiveState"] == "inactive"

        started = command.converge(CHANGED)
        assert (started.ok, started.changed, started.response["in_sync"]) == (True, True, True), started
        assert node.configz()["maxPods"] == 61

    def test_a_crash_looping_kubelet_fails_the_run_with_this_starts_line_only(self, node, command):
        crash_loop(node, "--earlier-mistake")
        foreseen = command.converge(CHANGED)
        assert (foreseen.status, codes(foreseen.response, "error")) == (1, ["unknown-flag"]), foreseen

        hold_port(node)
        crash_loop(node, f"--port={HELD_PORT}")
        assert "unknown flag: --earlier-mistake" in node.run("journalctl -u kubelet -o cat").stdout
        looping = command.converge(CHANGED)
        assert (looping.status, codes(looping.response, "error")) == (3, ["kubelet-unhealthy"]), looping
        assert FATAL_LINE in messages(looping.response, "error")
        assert "earlier-mistake" not in looping.output
        assert not looping.response["rolled_back"]

        node.put("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=\n")
        mended = command.converge(CHANGED)
        assert (mended.ok, mended.response["in_sync"]) == (True, True), mended

    def test_a_masked_unit_is_left_alone_and_is_no_success(self, node, command):
        node.run("systemctl mask --now kubelet")
        masked = command.converge(CHANGED)
        assert (masked.status, masked.changed, masked.response["in_sync"]) == (3, False, False), masked
        assert "kubelet-unhealthy" in codes(masked.response, "warning")
        assert "masked" in messages(masked.response, "warning")
        unit = node.unit()
        assert (unit["LoadState"], unit["MainPID"]) == ("masked", "0")

    def test_a_label_restarts_nothing(self, node, command):
        before = process(node)
        labelled = command.converge(CHANGED | {"node_labels": {"example.com/pool": "blue"}})
        assert (labelled.ok, labelled.changed) == (True, True), labelled
        assert steps(labelled.response, "done") == ["write-files", "sync-node"]
        assert node.api(NODE)["metadata"]["labels"]["example.com/pool"] == "blue"
        assert labelled.response["restart_required"] == []
        assert process(node) == before


@pytest.fixture
def budget(node):
    """Sets how many of the pods have to stay."""
    path = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"

    def require(count):
        node.api(path, "-X", "DELETE")
        body = {"metadata": {"name": "keep"}, "spec": {"minAvailable": count, "selector": {}}}
        node.api(path, "-H", "Content-Type: application/json", "-d", json.dumps(body))
        eventually(lambda: node.api(f"{path}/keep")["status"].get("observedGeneration"), "it is in force")

    yield require
    node.api(path, "-X", "DELETE")


def phases(node):
    return [pod["status"]["phase"] for pod in node.api("/api/v1/namespaces/default/pods")["items"]]


@pytest.mark.usefixtures("joined")
def test_a_reservation_costs_no_pod(node, command, role, puppet_class, budget):
    node.api("/api/v1/namespaces/default/pods?gracePeriodSeconds=0", "-X", "DELETE")
    node.start_pod("older")
    node.start_pod("younger")
    budget(2)
    pods = node.pod_processes()
    # Each pod requests 10m.
    spare = int(node.api(NODE)["status"]["capacity"]["cpu"]) * 1000 - 20
    inside = kubelet(maxPods=61, kubeReserved={"cpu": f"{spare}m"})
    outside = kubelet(maxPods=61, kubeReserved={"cpu": f"{spare + 1}m"})

    fitting = command.converge(inside, drain=True)
    assert steps(fitting.response, "done") == ["write-files", "restart-kubelet", "await-health"], fitting
    assert node.api(NODE)["status"]["allocatable"]["cpu"] == "20m"
    node.run("systemctl restart kubelet")
    again = command.converge(inside)
    assert (again.ok, again.changed) == (True, False), again
    assert (phases(node), node.pod_processes()) == (["Running", "Running"], pods)

    running = process(node)
    for front_end in (command, role, puppet_class):
        refused = front_end.converge(outside)
        assert not refused.ok, refused
        assert "needs-drain" in refused.output
        assert "default/younger" in refused.output
    full = command.converge(kubelet(maxPods=61, evictionHard={"imagefs.available": "50Gi"}), drain=True)
    assert (full.status, codes(full.response, "error")) == (1, ["exceeds-machine"]), full
    blocked = command.converge(outside, drain=True, force=True, drain_timeout=10)
    assert blocked.status == 3, blocked
    assert "disruption budget keep needs 2" in messages(blocked.response, "error")
    assert (process(node), phases(node), node.pod_processes()) == (running, ["Running", "Running"], pods)

    budget(0)
    drained = command.converge(outside, drain=True, force=True)
    assert (drained.ok, steps(drained.response, "done")[0]) == (True, "drain"), drained
    found = node.api(NODE)
    assert (phases(node), found["status"]["allocatable"]["cpu"]) == ([], "19m")
    assert not found["spec"].get("unschedulable")


@pytest.fixture
def reset_afterwards(node):
    """`joined` cannot undo a CPU policy, since that takes a drain."""
    yield
    node.reset()


@pytest.mark.usefixtures("joined", "reset_afterwards")
def test_a_running_pod_is_drained_for_a_new_cpu_policy(node, command):
    node.start_pod("drained")
    pods = node.pod_processes()
    undrained = command.converge(STATIC)
    assert (undrained.status, codes(undrained.response, "error")) == (1, ["needs-drain"]), undrained
    # No controller would bring this pod back.
    unforced = command.converge(STATIC, drain=True)
    assert (unforced.status, codes(unforced.response, "error")) == (1, ["drain-refused"]), unforced
    assert node.pod_processes() == pods

    drained = command.converge(STATIC, drain=True, force=True)
    assert drained.ok, drained
    assert node.api("/api/v1/namespaces/default/pods")["items"] == []
    node.run("if pgrep -fx 'sleep 2147483647'; then exit 1; fi")
    assert json.loads(node.run("cat /var/lib/kubelet/cpu_manager_state").stdout)["policyName"] == "static"
    found = node.api(NODE)
    assert not found["spec"].get("unschedulable")
    assert "kubejoin/cordoned" not in found["metadata"]["annotations"]
    node.run("kubejoin status")
