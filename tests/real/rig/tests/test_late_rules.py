"""The rules that a kubelet applies only late in its start-up, confirmed by letting it try."""

import pytest

from harness.worker import codes, kubelet

pytestmark = pytest.mark.full

STATIC = {"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "100m"}}
FATAL = {
    "signal": kubelet(evictionHard={"memory.free": "1Gi"}),
    "threshold": kubelet(evictionHard={"memory.available": "0"}),
    "percentage": kubelet(evictionHard={"memory.available": "101%"}),
    "reclaim": kubelet(evictionMinimumReclaim={"memory.available": "0%"}),
    "no-grace": kubelet(evictionSoft={"memory.available": "1Gi"}),
    "grace": kubelet(evictionSoftGracePeriod={"memory.available": "-1s"}),
    "resource": kubelet(kubeReserved={"gpu": "1"}),
    "quantity": kubelet(systemReserved={"memory": "1GB"}),
    "qos": kubelet(qosReserved={"memory": "50"}),
    "cpu-policy": kubelet(cpuManagerPolicy="Static"),
    "no-cpu": kubelet(cpuManagerPolicy="static"),
    "options-alone": kubelet(cpuManagerPolicyOptions={"full-pcpus-only": "true"}),
    "option-gate": kubelet(**STATIC, cpuManagerPolicyOptions={"distribute-cpus-across-numa": "maybe"}),
    "memory-policy": kubelet(memoryManagerPolicy="static"),
    "memory-sum": kubelet(memoryManagerPolicy="Static", reservedMemory=[{"limits": {"memory": "1Gi"}}]),
    "cpu-list": kubelet(reservedSystemCPUs="1-0"),
    "log-files": kubelet(containerLogMaxFiles=1),
    "log-size": kubelet(containerLogMaxSize="10MB"),
    "sysctl": kubelet(allowedUnsafeSysctls=["vm.swappiness"]),
    "authorization": kubelet(authorization={"mode": "RBAC"}),
    "sync": kubelet(syncFrequency="-1s"),
    "image-service": kubelet(imageServiceEndpoint="tcp://a:1"),
    "huge-pages": kubelet(
        memoryManagerPolicy="Static", reservedMemory=[{"limits": {"memory": "100Mi", "hugepages-2Mi": "4Mi"}}]
    ),
    "ciphers": kubelet(tlsCipherSuites=["TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"]),
    "file-check": kubelet(fileCheckFrequency="-1s"),
    "same-port": kubelet(readOnlyPort=10250),
    "provider-folder": {"kubelet_extra_arguments": {"image-credential-provider-bin-dir": "/usr/bin"}},
    "credentials": {"kubelet_extra_arguments": {"image-credential-provider-config": "/etc/hosts"}},
}
ALLOW = [
    "invalid-value",
    "out-of-range",
    "incompatible-settings",
    "needs-gate",
    "needs-drain",
    "exceeds-machine",
]
SCRIPT = """
    join first
    for name in $NAMES; do
        refused "$name"
        apply "$name-allowed"
        systemctl stop kubelet
        rm -f /var/lib/kubelet/*_manager_state
        systemctl start kubelet
        if rig-snapshot "$name"; then echo "$name" >>survivors; fi
        kubejoin rollback
        rm -f /var/lib/kubelet/*_manager_state
    done
    touch survivors
    restart last
"""


@pytest.mark.parametrize("version", ["1.24.3", "1.29.4", "1.34.3"])
def test_what_kubejoin_refuses_would_have_stopped_the_kubelet(worker, version):
    allowed = {f"{name}-allowed": request | {"allow": ALLOW} for name, request in FATAL.items()}
    run = worker.run(
        version, SCRIPT, {"first": {}} | FATAL | allowed, env={"NAMES": " ".join(FATAL)}, timeout=600
    )
    assert run.text("survivors").split() == []
    for name in FATAL:
        assert set(codes(run.json(f"{name}.json"), "error")) - {"needs-drain"}, name
