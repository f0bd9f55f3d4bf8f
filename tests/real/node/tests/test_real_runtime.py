"""A node with no images, whose only way out is a registry or a proxy. All share one boot."""

import contextlib
import json

import pytest

from harness import air_gap
from harness.air_gap import BESIDE, containers, state
from harness.front_ends import Command
from harness.passwords import ANY_PASSWORD, password
from harness.proxy import Proxy, proxy_url
from harness.registry import Registry, make_certificate
from harness.worker import codes, kubelet, messages, steps

PAUSE, POD = "registry.k8s.io/pause:3.10.1", "registry.k8s.io/busybox:1"
MISSPELT = {"pause_image": "registry.k8s.io/pasue:3.10.1"}
CAUSES = ["no such image", "certificate", "credentials", "proxy", "OCI runtime"]
# A masked unit has no KillMode=process, so `mask --now` would end the pods too.
MASK = "systemctl stop containerd; systemctl mask containerd"
# containerd finds this before the real runc. A sandbox has started by the time that it is told to stop.
RUNC_WRAPPER = "/usr/local/sbin/runc"
KILL_KUBEJOIN = """#!/bin/sh
case " $* " in *" kill "*) kill -KILL "$(cat /run/converge.pid)"; exit 1 ;; esac
exec /usr/sbin/runc "$@"
"""


@contextlib.contextmanager
def serving(node, server):
    node.beside("sh", "-c", server.start)
    yield server
    node.beside("sh", "-c", server.stop)


@pytest.fixture(scope="module")
def images(node, tmp_path_factory):
    busybox = air_gap.busybox(node, tmp_path_factory.mktemp("busybox"))
    return {name.removeprefix("registry.k8s.io/"): busybox for name in (PAUSE, POD)}


@pytest.fixture(scope="module")
def mirror(node, images, tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("mirror"), "mirror.example", "127.0.0.1", 5000, images)
    node.run(f"echo {BESIDE} {registry.name} >>/etc/hosts")
    with serving(node, registry):
        yield registry


def through(mirror):
    mirrors = {"registry.k8s.io": [mirror.url]}
    return {"configure_runtime": True, "pause_image": PAUSE, "registry_mirrors": mirrors} | mirror.access


@pytest.fixture(scope="module")
def good(mirror):
    return through(mirror)


@pytest.fixture(scope="module")
def mistakes(mirror, tmp_path_factory):
    """Each by the cause that kubejoin must name."""
    other_ca = make_certificate(tmp_path_factory.mktemp("other") / "ca", "Another CA")
    return {
        "no such image": MISSPELT,
        "certificate": {"registry_ca_certs": {mirror.host: other_ca}},
        "credentials": {"registry_auth": {mirror.host: mirror.auth | {"password": password("-wrong")}}},
    }


@pytest.fixture(scope="module")
def converge(node, binary):
    command = Command(node, binary)

    def run(request, **switches):
        outcome = command.converge(request, diff=True, **switches)
        assert not ANY_PASSWORD.search(outcome.output), outcome
        return outcome

    return run


@pytest.fixture(scope="class")
def bare(node):
    air_gap.make_bare(node)


@contextlib.contextmanager
def unchanged(node):
    before = state(node)
    yield
    assert state(node) == before


@contextlib.contextmanager
def runtime_after(node, script):
    """Break the runtime with a script, and mend it afterwards."""
    node.run(script)
    try:
        yield
    finally:
        node.run("""
            rm -f /etc/systemd/system/containerd.service{,.d/broken.conf}
            systemctl enable containerd
            systemctl reset-failed containerd
            systemctl start containerd
        """)


def assert_sandbox_failed(outcome, cause):
    assert (outcome.status, codes(outcome.response, "error")) == (3, ["sandbox-failed"]), outcome
    assert steps(outcome.response, "failed") == ["test-sandbox"], outcome
    # The runtime's own words follow, and may hold those of any cause.
    message = messages(outcome.response, "error").lower()
    named = [each for each in CAUSES if each.lower() in message]
    assert min(named, key=lambda each: message.index(each.lower()), default=None) == cause, message


def assert_runtime_down(outcome, reason):
    assert (outcome.ok, codes(outcome.response, "error")) == (False, ["runtime-down"]), outcome
    assert reason in messages(outcome.response, "error")


def assert_only_root_sees_passwords(node):
    open_files = "find /etc /var/lib/kubejoin -type f -perm /044 -exec grep -lE"
    assert node.run(f"{open_files} '{ANY_PASSWORD.pattern}' {{}} + || true").stdout == ""
    shown = node.run("journalctl --output cat; systemctl show containerd; kubejoin status; kubejoin facts")
    assert not ANY_PASSWORD.search(shown.stdout + shown.stderr)


def all_codes(response):
    return [finding["code"] for finding in response["findings"]]


@pytest.mark.usefixtures("bare")
class TestBeforeTheJoin:
    @pytest.mark.parametrize("cause", ["no such image", "certificate", "credentials"])
    def test_a_mistake_is_named_and_leaves_the_node_as_it_was(self, node, converge, good, mistakes, cause):
        with unchanged(node):
            assert_sandbox_failed(converge(good | mistakes[cause], join=True), cause)

    def test_a_masked_runtime_is_named_and_leaves_the_node_as_it_was(self, node, converge, good):
        with runtime_after(node, MASK), unchanged(node):
            assert_runtime_down(converge(good, join=True), "masked")

    def test_a_runtime_that_does_not_start_is_named_with_the_reason_in_its_log(self, node, converge, good):
        # Nothing in its config foretells this.
        broken = "[Service]\nBindReadOnlyPaths=/var/lib/containerd\n"
        node.put("/etc/systemd/system/containerd.service.d/broken.conf", broken)
        with runtime_after(node, "systemctl daemon-reload; systemctl stop containerd"), unchanged(node):
            assert_runtime_down(converge(good, join=True), "read-only file system")

    def test_a_restart_that_would_take_dockers_containers_with_it_is_refused(self, node, converge, good):
        unit = "/etc/systemd/system/docker.service"
        node.put(unit, "[Unit]\nRequires=containerd.service\n[Service]\nExecStart=/opt/dockerd infinity\n")
        node.put("/usr/local/bin/docker", "#!/bin/sh\necho database\n", "755")
        node.run("cp /bin/sleep /opt/dockerd; systemctl daemon-reload; systemctl start docker")
        with unchanged(node):
            outcome = converge(good, join=True)
        node.run(
            f"systemctl stop docker; rm {unit} /usr/local/bin/docker /opt/dockerd; systemctl daemon-reload"
        )
        assert (outcome.status, codes(outcome.response, "error")) == (1, ["would-lose-data"]), outcome
        assert "database" in messages(outcome.response, "error")

    def test_it_is_not_restarted_into_someones_edit_that_it_rejects(self, node, converge, good):
        node.run("sed -i '1i oom_score = \"low\"' /etc/containerd/config.toml")
        with unchanged(node):
            outcome = converge(good, join=True)
        node.run("sed -i 1d /etc/containerd/config.toml")
        assert (outcome.status, codes(outcome.response, "error")) == (1, ["broken-runtime-config"]), outcome

    def test_the_run_after_a_kill_removes_the_sandbox(self, node, converge, good):
        node.put(RUNC_WRAPPER, KILL_KUBEJOIN, "755")
        request = json.dumps(good | {"join_command": node.join_command})
        script = "sh -c 'echo $$ >/run/converge.pid; exec kubejoin converge' || exit"
        killed = node.run(script, input=request, check=False)
        node.run(f"rm {RUNC_WRAPPER}")
        assert (killed.returncode, len(containers(node))) == (137, 1), killed.stdout + killed.stderr
        # A run that joined would prove nothing, since a kubelet removes sandboxes that it does not know.
        assert_sandbox_failed(converge(good | MISSPELT, join=True, retry=True), "no such image")
        assert containers(node) == []


@contextlib.contextmanager
def unharmed(node):
    """The kubelet and each container keep their processes."""
    before = node.unit()["InvocationID"], node.pod_processes()
    yield
    assert (node.unit()["InvocationID"], node.pod_processes()) == before
    assert node.unit()["SubState"] == "running"


@pytest.fixture(scope="class")
def join(node, bare, converge, good):
    """The one run that took the bare node, with its runtime stopped and disabled, to a running pod."""
    node.run("systemctl disable --now containerd")
    outcome = converge(good, join=True)
    assert outcome.ok, outcome
    node.start_pod("first", POD)
    return outcome


@pytest.mark.usefixtures("join")
class TestThroughAMirror:
    def test_one_request_starts_the_runtime_joins_and_runs_a_pod(self, node, converge, good, mirror, join):
        done = steps(join.response, "done")
        assert done.index("restart-runtime") < done.index("test-sandbox") < done.index("join")
        assert node.unit("containerd")["UnitFileState"] == "enabled"
        assert '"HEAD /v2/busybox/manifests/1?ns=registry.k8s.io HTTP/1.1" 200' in mirror.log
        assert len(containers(node)) == 2, "there is more than the pod and its sandbox"
        assert_only_root_sees_passwords(node)
        again = converge(good)
        assert (again.ok, again.changed, steps(again.response, "done")) == (True, False, []), again

    @pytest.mark.parametrize("cause", ["no such image", "credentials"])
    def test_a_mistake_is_rolled_back_and_costs_no_pod(self, node, converge, good, mistakes, cause):
        with unharmed(node), unchanged(node):
            outcome = converge(good | mistakes[cause])
            assert_sandbox_failed(outcome, cause)
            assert outcome.response["rolled_back"]
        node.start_pod(cause.replace(" ", "-"), POD)

    def test_the_kubelet_is_not_restarted_into_a_masked_runtime(self, node, converge, good):
        with unharmed(node), runtime_after(node, MASK), unchanged(node):
            assert_runtime_down(converge(good | kubelet(maxPods=61)), "masked")

    def test_a_stopped_runtime_is_started_only_where_restarts_are_allowed(self, node, converge, good):
        with unharmed(node), runtime_after(node, "systemctl stop containerd"):
            status = node.run("kubejoin status --output json", check=False)
            assert (status.returncode, "runtime-down" in all_codes(json.loads(status.stdout))) == (3, True)
            for withheld in (converge(good, dry_run=True), converge(good, restart=False)):
                assert "runtime-down" in all_codes(withheld.response), withheld
            assert node.unit("containerd")["ActiveState"] == "inactive"

            started = converge(good)
            assert (started.ok, "start-runtime" in steps(started.response, "done")) == (True, True), started
            assert node.unit("containerd")["ActiveState"] == "active"

    def test_the_files_go_with_their_options(self, node, converge):
        with unharmed(node):
            removed = converge({"configure_runtime": True, "pause_image": PAUSE})
            assert (removed.ok, removed.changed) == (True, True), removed
        assert_no_registry_files(node)


def assert_no_registry_files(node):
    left = node.run("find /etc/containerd /etc/systemd -path '*/certs.d/*' -o -path '*containerd*' -type f")
    assert left.stdout.split() == ["/etc/containerd/config.toml"]
    assert node.run(f"grep -rlE '{ANY_PASSWORD.pattern}' /etc", check=False).stdout == ""


@pytest.fixture(scope="class")
def hidden(node, images, tmp_path_factory):
    """The node cannot resolve its name, and has no route to its address."""
    registry = Registry(tmp_path_factory.mktemp("hidden"), "hidden.example", "127.0.0.2", 443, images)
    with serving(node, registry):
        yield registry


@pytest.fixture(scope="class")
def proxy(node, hidden, tmp_path_factory):
    with serving(node, Proxy(tmp_path_factory.mktemp("proxy"), hidden)) as server:
        yield server


@pytest.mark.full
@pytest.mark.usefixtures("bare")
class TestThroughAProxy:
    def test_without_the_proxy_the_name_does_not_resolve(self, node, converge, hidden):
        with unchanged(node):
            outcome = converge(through(hidden), join=True)
        assert (outcome.status, codes(outcome.response, "error")) == (3, ["sandbox-failed"]), outcome
        assert "name" in messages(outcome.response, "error")
        assert hidden.name in messages(outcome.response, "error")

    @pytest.mark.usefixtures("proxy")
    @pytest.mark.parametrize(
        "url",
        [
            proxy_url(BESIDE, port=3129),
            proxy_url(BESIDE, secret=password("-wrong")),
            proxy_url("gone.example"),
        ],
        ids=["port", "password", "name"],
    )
    def test_a_wrong_proxy_is_named_and_leaves_the_node_as_it_was(self, node, converge, hidden, url):
        with unchanged(node):
            outcome = converge(through(hidden) | {"runtime_proxy": {"https": url}}, join=True)
            assert_sandbox_failed(outcome, "proxy")

    def test_one_request_joins_and_runs_a_pod(self, node, converge, hidden, proxy):
        request = through(hidden) | {"runtime_proxy": {"http": proxy_url(BESIDE), "https": proxy_url(BESIDE)}}
        joined = converge(request, join=True)
        assert joined.ok, joined
        node.start_pod("first", POD)
        assert "/v2/busybox/manifests/1" in hidden.log
        assert f'Established connection to host "{hidden.name}"' in proxy.log
        assert_only_root_sees_passwords(node)
        again = converge(request)
        assert (again.ok, again.changed) == (True, False), again

        with unharmed(node):
            removed = converge({"configure_runtime": True, "pause_image": PAUSE})
            assert removed.ok, removed
        assert_no_registry_files(node)
        assert not [line for line in state(node) if "_proxy=" in line.lower()]
