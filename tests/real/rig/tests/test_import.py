"""An imported request joins, the setting that its source had been losing is live, and /configz imports."""

import json
import subprocess

from harness.worker import live


def test_an_imported_join_configuration_takes_effect(worker, binary, repo):
    source = repo / "examples/import/kubeadm/join.yaml"
    request = json.loads(subprocess.check_output([binary, "import", "--output", "json", source]))
    snapshot = worker.run("1.30.3", "join first", {"first": request}, swap=True).snapshot("first")
    assert live(snapshot, "maxPods", "failSwapOn", "kubeReserved") == (60, False, {"memory": "64Mi"})
    assert snapshot.node["metadata"]["labels"]["example.com/pool"] == "blue"

    dump = json.dumps({"kubeletconfig": snapshot.configz}).encode()
    command = [binary, "import", "--output", "json", "--kubernetes-version", "1.30.3"]
    again = json.loads(subprocess.check_output(command, input=dump))["kubelet_extra_config"]
    of_test_cluster = {"cgroupsPerQOS", "clusterDNS", "clusterDomain", "enforceNodeAllocatable"}
    chosen = {name: value for name, value in again.items() if name not in of_test_cluster}
    assert chosen == request["kubelet_extra_config"]
