"""An imported request joins, and the setting that its source had been losing is live."""

import json
import subprocess

from harness.worker import live


def test_an_imported_join_configuration_takes_effect(worker, binary, repo):
    source = repo / "examples/import/kubeadm/join.yaml"
    request = json.loads(subprocess.check_output([binary, "import", "--output", "json", source]))
    snapshot = worker.run("1.30.3", "join first", {"first": request}, swap=True).snapshot("first")
    assert live(snapshot, "maxPods", "failSwapOn", "kubeReserved") == (60, False, {"memory": "64Mi"})
    assert snapshot.node["metadata"]["labels"]["example.com/pool"] == "blue"
