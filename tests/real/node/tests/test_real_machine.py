"""What kubejoin says of a machine, against what the kubelet does on it. All share one boot."""

import contextlib
import json
import re
import struct
from types import SimpleNamespace

import pytest

from harness.front_ends import Command
from harness.node import NODE, eventually
from harness.worker import codes, kubelet, messages

pytestmark = pytest.mark.full

MI = 2**20
UNITS = {"m": 0.001, "": 1, "Ki": 2**10, "Mi": MI, "Gi": 2**30}
PREPARE = {"configure_host": True}
# The kubelet logs this once its container manager, the last to judge the machine, has started.
STARTED = "Starting Kubelet Plugin Manager"
TOO_MUCH = "invalid Node Allocatable configuration"


def amounts(allocatable):
    """CPUs and bytes, however they are written."""
    parts = {name: re.fullmatch(r"(\d+)(\D*)", allocatable[name]) for name in ("cpu", "memory")}
    return {name: round(int(part[1]) * UNITS[part[2]], 3) for name, part in parts.items()}


def node_status(node):
    return node.api(NODE)["status"]


def wait_for_allocatable(node, response):
    wanted = amounts(response["allocatable"])
    eventually(lambda: amounts(node_status(node)["allocatable"]) == wanted, f"the Node has {wanted}", 60)


def wait_until_ready(node):
    """A Node stays Ready for a while after its machine has gone, so the report must be this boot's."""
    boot = node.run("cat /proc/sys/kernel/random/boot_id").stdout.strip()

    def is_ready():
        status = node_status(node)
        conditions = {condition["type"]: condition["status"] for condition in status["conditions"]}
        return status["nodeInfo"]["bootID"] == boot and conditions["Ready"] == "True"

    eventually(is_ready, "the Node is Ready")


def enforced(cgroup, **fields):
    return kubelet(enforceNodeAllocatable=["pods", "kube-reserved"], kubeReservedCgroup=cgroup, **fields)


@pytest.fixture(scope="module")
def command(node, binary):
    return Command(node, binary)


def test_a_stock_machine_is_prepared_and_sized(node, command):
    node.reset()
    node.run("""
        rm -f /etc/sysctl.d/{kubernetes,*kubejoin}.conf /etc/systemd/system/kubelet.service.d/*kubejoin*
        echo 'net.ipv4.ip_forward = 0' >/etc/sysctl.d/10-no-forwarding.conf
        sysctl -w net.ipv4.ip_forward=0 vm.overcommit_memory=0 kernel.panic=0
        test ! -e /sys/fs/cgroup/kube.slice
    """)
    request = enforced("/kube.slice", protectKernelDefaults=True) | {"reserve": "tiered"}

    refused = command.converge(request, join=True)
    assert (refused.ok, set(codes(refused.response, "error"))) == (False, {"sysctl", "missing-cgroup"}), (
        refused
    )
    assert "net.ipv4.ip_forward is 0" in messages(refused.response, "error")

    joined = command.converge(request | PREPARE, join=True)
    assert (joined.ok, codes(joined.response, "warning")) == (True, []), joined
    wait_until_ready(node)
    status, settings = node_status(node), node.configz()
    assert amounts(status["allocatable"]) == amounts(joined.response["allocatable"])
    capacity, reserved = amounts(status["capacity"]), amounts(settings["kubeReserved"])
    assert reserved == {"cpu": 0.07, "memory": capacity["memory"] // 4 // MI * MI}
    assert settings["protectKernelDefaults"]

    node.reboot()
    wait_until_ready(node)
    assert node.configz() == settings
    assert node.unit()["NRestarts"] == "0"
    live = node.run("cat /proc/sys/net/ipv4/ip_forward /sys/fs/cgroup/kube.slice/memory.max").stdout
    assert [int(figure) for figure in live.split()] == [1, reserved["memory"]]


class Trial:
    """Asks kubejoin about a request, then writes its files whatever the answer, and starts the kubelet."""

    def __init__(self, node):
        self._node = node

    def _apply(self, request, allow, *flags):
        script = f"kubejoin apply --output json {' '.join(flags)}"
        done = self._node.run(script, input=json.dumps(request | {"allow": allow}), check=False)
        return json.loads(done.stdout)

    def run(self, request, keep_state=False):
        state = "" if keep_state else "rm -f /var/lib/kubelet/{cpu,memory}_manager_state"
        self._node.run(f"systemctl stop kubelet; {state}")
        # No pods run, so there is nothing to drain.
        response = self._apply(request, ["needs-drain"], "--dry-run")
        forced = self._apply(request, ["needs-drain", "exceeds-machine"])
        assert forced["ok"], forced
        start = self._node.run(f"""
            [[ $(systemctl show -P NeedDaemonReload kubelet) == no ]] || systemctl daemon-reload
            systemctl start kubelet
            eval "$(systemctl show -p MainPID -p InvocationID kubelet)"
            log() {{ journalctl -o cat _SYSTEMD_INVOCATION_ID=$InvocationID; }}
            while [[ -d /proc/$MainPID && $(log) != *'{STARTED}'* ]]; do sleep 1; done
            journalctl --sync
            log
        """)
        findings = [
            (finding["severity"], finding["code"])
            for finding in response["findings"]
            if finding["severity"] != "note"
            and (finding["code"] != "needs-drain" or "those online are" in finding["message"])
        ]
        fatal = None if STARTED in start.stdout else "\n".join(start.stdout.splitlines()[-3:])
        return SimpleNamespace(response=response, findings=findings, fatal=fatal)

    def inside(self, request, **options):
        tried = self.run(request, **options)
        assert (tried.findings, tried.fatal) == ([], None), tried
        return tried.response

    def outside(self, request, line, finding=("error", "exceeds-machine"), **options):
        tried = self.run(request, **options)
        assert line in (tried.fatal or "it runs"), tried
        assert set(tried.findings) == {finding}, tried


@pytest.fixture(scope="module")
def trial(node, command):
    if node.run("test -e /etc/kubernetes/kubelet.conf", check=False).returncode:
        joined = command.converge(PREPARE, join=True)
        assert joined.ok, joined
    return Trial(node)


@pytest.fixture(scope="module")
def machine(node):
    """Its size, as other programs than kubejoin and the kubelet give it."""
    figures = node.run("free -b | awk '/^Mem:/ {print $2}'; df -B1 --output=size /var/lib | tail -1; nproc")
    memory, disk, cpus = map(int, figures.stdout.split())
    assert cpus == 2, "these tests are for a node with two CPUs"
    return SimpleNamespace(memory=memory, disk=disk)


@contextlib.contextmanager
def changed(node, change, undo):
    node.run(change)
    try:
        yield
    finally:
        node.run(undo)


def second_cpu_offline(node):
    switch = "/sys/devices/system/cpu/cpu1/online"
    return changed(node, f"echo 0 >{switch}", f"echo 1 >{switch}")


def share(percent, capacity):
    """The kubelet keeps a threshold's share in 32 bits."""
    return int(capacity * struct.unpack("f", struct.pack("f", percent / 100))[0])


class TestHardware:
    def test_reserved_memory_to_the_byte(self, trial, machine):
        # The default threshold keeps 100Mi more.
        def reserve(excess):
            rest = machine.memory - 612 * MI + excess
            return kubelet(kubeReserved={"memory": "512Mi"}, systemReserved={"memory": str(rest)})

        trial.inside(reserve(0))
        trial.outside(reserve(1), TOO_MUCH)

    def test_reserved_cpu_to_the_millicore(self, trial):
        trial.inside(kubelet(kubeReserved={"cpu": "1500m"}, systemReserved={"cpu": "500m"}))
        trial.outside(kubelet(kubeReserved={"cpu": "1500m"}, systemReserved={"cpu": "501m"}), TOO_MUCH)

    def test_reserved_storage_to_the_byte(self, trial, machine):
        most = machine.disk - share(10, machine.disk)
        trial.inside(kubelet(kubeReserved={"ephemeral-storage": str(most)}))
        trial.outside(kubelet(kubeReserved={"ephemeral-storage": str(most + 1)}), TOO_MUCH)

    def test_a_threshold_as_a_quantity(self, trial, machine):
        def keep_free(amount):
            return kubelet(kubeReserved={"memory": "2Gi"}, evictionHard={"memory.available": str(amount)})

        trial.inside(keep_free(machine.memory - 2048 * MI))
        trial.outside(keep_free(machine.memory - 2048 * MI + 1), TOO_MUCH)

    def test_a_threshold_as_a_percentage(self, trial, machine):
        def reserve(amount):
            return kubelet(kubeReserved={"memory": str(amount)}, evictionHard={"memory.available": "7%"})

        most = machine.memory - share(7, machine.memory)
        trial.inside(reserve(most))
        trial.outside(reserve(most + 1), TOO_MUCH)

    def test_reserved_cpus_must_be_online(self, node, trial):
        line = "not a subset of online-cpus"
        # The list replaces a reservation that would be too large.
        wait_for_allocatable(node, trial.inside(kubelet(reservedSystemCPUs="1", kubeReserved={"cpu": "3"})))
        trial.outside(kubelet(reservedSystemCPUs="2"), line)
        with second_cpu_offline(node):
            trial.inside(kubelet(reservedSystemCPUs="0"))
            trial.outside(kubelet(reservedSystemCPUs="1"), line)

    def test_reserved_memory_must_be_on_a_numa_node(self, trial):
        def reserve(numa_node, policy):
            reserved = [{"numaNode": numa_node, "limits": {"memory": "100Mi"}}]
            return kubelet(memoryManagerPolicy=policy, reservedMemory=reserved)

        trial.inside(reserve(0, "Static"))
        trial.outside(reserve(1, "Static"), "NUMA node 1 that does not exist")
        trial.inside(reserve(1, "None"))

    def test_huge_pages_leave_less_for_pods_and_stop_nothing(self, node, trial, machine):
        rest = machine.memory - 64 * 2 * MI - 100 * MI
        with changed(node, "sysctl -w vm.nr_hugepages=64", "sysctl -w vm.nr_hugepages=0"):
            response = trial.inside(kubelet(kubeReserved={"memory": str(rest - 1)}))
            assert amounts(response["allocatable"])["memory"] == 1
            wait_for_allocatable(node, response)

            tried = trial.run(kubelet(kubeReserved={"memory": str(rest + 1)}))
            assert (tried.findings, tried.fatal) == ([("warning", "exceeds-machine")], None), tried
            assert amounts(tried.response["allocatable"])["memory"] == 0
            wait_for_allocatable(node, tried.response)

    def test_the_cpu_managers_state_is_for_the_cpus_that_were_online(self, node, trial):
        request = kubelet(cpuManagerPolicy="static", reservedSystemCPUs="0")
        stale = {"finding": ("warning", "needs-drain"), "keep_state": True}
        line = "current set of available CPUs"
        trial.inside(request)
        trial.inside(request, keep_state=True)
        with second_cpu_offline(node):
            trial.outside(request, line, **stale)
            trial.inside(request)
        trial.outside(request, line, **stale)


class TestWhatASettingNeeds:
    def test_protected_sysctls(self, node, trial):
        request = kubelet(protectKernelDefaults=True)
        saved = "/etc/sysctl.d/80-kubelet.conf"
        node.put(saved, "vm.overcommit_memory=1\nkernel.panic=10\nkernel.panic_on_oops=1\n")
        with changed(node, f"sysctl -p {saved}", f"sysctl -p {saved}; rm {saved}"):
            trial.inside(request)
            node.run("sysctl -w kernel.panic=11")
            trial.outside(request, "invalid kernel flag: kernel/panic", ("warning", "sysctl"))

    def test_a_reserved_cgroup_must_exist_only_if_it_is_enforced(self, trial):
        fields = {"kubeReserved": {"cpu": "100m"}}
        trial.inside(kubelet(kubeReservedCgroup="/absent.slice", **fields))
        trial.outside(enforced("/absent.slice", **fields), "absent", ("warning", "missing-cgroup"))
        trial.inside(enforced("/system.slice", **fields))

    def test_a_nested_slice(self, node, trial):
        request = enforced("/outer-inner.slice", kubeReserved={"memory": "256Mi"})
        refusal = ("Failed to enforce Kube Reserved Cgroup Limits", ("warning", "missing-cgroup"))
        trial.outside(request, *refusal)
        # systemd does not give it all the controllers that the kubelet wants.
        node.run("systemctl start outer-inner.slice")
        trial.outside(request, *refusal)
        node.run("systemctl stop outer.slice")

        trial.inside(request | PREPARE)
        limit = node.run("cat /sys/fs/cgroup/outer.slice/outer-inner.slice/memory.max").stdout
        assert int(limit) == 256 * MI

    @pytest.mark.parametrize(
        ("root", "folder"),
        [("/pods", "pods.slice/pods"), ("/all/my-pods", "all.slice/all-my_pods.slice/all-my_pods")],
    )
    def test_a_cgroup_root(self, node, trial, root, folder):
        request = kubelet(cgroupRoot=root)
        trial.outside(request, "invalid configuration", ("warning", "missing-cgroup"))
        trial.inside(request | PREPARE)
        node.run(f"test -d /sys/fs/cgroup/{folder}-kubepods.slice")

    def test_an_address_must_be_on_an_interface(self, node, trial):
        address = "192.0.2.11"

        def has_address():
            return address in [item["address"] for item in node_status(node)["addresses"]]

        tried = trial.run({"node_ip": address})
        assert (tried.findings, tried.fatal) == ([("warning", "node-identity")], None), tried
        complaint = "journalctl -u kubelet -I -g 'not found in the host.s network interfaces'"
        eventually(lambda: node.run(complaint, check=False).returncode == 0, "the kubelet complains")
        assert not has_address()

        with changed(node, f"ip address add {address}/32 dev eth0", f"ip address del {address}/32 dev eth0"):
            trial.inside({"node_ip": address})
            eventually(has_address, "the Node has the address")

    def test_tls_files(self, node, trial):
        request = kubelet(tlsCertFile="/opt/serving.crt", tlsPrivateKeyFile="/opt/serving.key")
        node.run("rm -f /opt/serving.key; cp /var/lib/kubelet/pki/kubelet.crt /opt/serving.crt")
        trial.outside(request, "/opt/serving.key", ("warning", "missing-file"))
        node.run("cp /var/lib/kubelet/pki/kubelet.key /opt/serving.key")
        trial.inside(request)

    def test_a_credential_provider(self, node, trial):
        provider = {
            "name": "example",
            "apiVersion": "credentialprovider.kubelet.k8s.io/v1",
            "matchImages": ["registry.example.com"],
        }
        header = {"apiVersion": "kubelet.config.k8s.io/v1", "kind": "CredentialProviderConfig"}
        flags = {
            "image-credential-provider-config": "/opt/providers.json",
            "image-credential-provider-bin-dir": "/opt/providers",
        }
        request, invalid = {"kubelet_extra_arguments": flags}, ("warning", "invalid-node-file")

        node.put("/opt/providers/example", "#!/bin/sh\n", "755")
        node.put("/opt/providers.json", header | {"providers": [provider]})
        trial.outside(request, "defaultCacheDuration", invalid)
        node.put("/opt/providers.json", header | {"providers": [provider | {"defaultCacheDuration": "0s"}]})
        trial.inside(request)
        node.run("chmod -x /opt/providers/example")
        trial.outside(request, "/opt/providers/example", invalid)
