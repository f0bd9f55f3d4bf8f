"""An imported request joins and takes effect, and a real node imports to only what its operator has set."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest

from harness.worker import live

# The rig's cgroups are read-only, so it starts the kubelet with these.
OF_THE_RIG = {"cgroupsPerQOS": False, "enforceNodeAllocatable": []}

JOIN_BY_HAND = """
kubeadm join {controller_address} --token {token} --discovery-token-ca-cert-hash sha256:{hash}
rig-snapshot joined
"""


def imported(binary: Path, *arguments: str | Path, text: str = "") -> Any:
    command = [binary, "import", "--output", "json", *arguments]
    return json.loads(subprocess.check_output(command, input=text.encode()))


def test_an_imported_join_configuration_takes_effect(worker, binary, repo):
    request = imported(binary, repo / "examples/import/kubeadm/join.yaml")
    snapshot = worker.run("1.30.3", "join first", {"first": request}, swap=True).snapshot("first")
    assert live(snapshot, "maxPods", "failSwapOn", "kubeReserved") == (60, False, {"memory": "64Mi"})
    assert snapshot.node["metadata"]["labels"]["example.com/pool"] == "blue"

    again = imported(binary, text=json.dumps({"kubeletconfig": snapshot.configz}))
    assert again["kubelet_extra_config"] == request["kubelet_extra_config"] | OF_THE_RIG


@pytest.mark.parametrize(
    "version",
    [*(pytest.param(old, marks=pytest.mark.full) for old in ["1.18.8", "1.24.3", "1.29.4"]), "1.34.3"],
)
def test_a_stock_node_imports_to_what_its_operator_has_set(rig, binary, repo, tmp_path, version):
    ca_hash = rig.credentials["discovery_token_hash"].removeprefix("sha256:")
    snapshot = rig.run(version, JOIN_BY_HAND.format(hash=ca_hash, **rig.credentials)).snapshot("joined")
    for name in ["config.yaml", "kubeadm-flags.env"]:
        (tmp_path / name).write_text(snapshot.text(name))
    (tmp_path / "kubelet").write_text("KUBELET_EXTRA_ARGS=--max-pods=70\n")
    units = sorted(path for path in (repo / "tests/real/units").rglob("*") if path.is_file())
    files = [tmp_path / name for name in ["config.yaml", "kubeadm-flags.env", "kubelet"]]

    assert imported(binary, *units, *files) == {"kubelet_extra_config": {"maxPods": 70}}
    assert imported(binary, text=" ".join(snapshot.argv)) == {"kubelet_extra_config": OF_THE_RIG}
    dump = json.dumps({"kubeletconfig": snapshot.configz})
    assert imported(binary, "--kubernetes-version", version, text=dump) == {
        "kubernetes_version": version,
        "kubelet_extra_config": OF_THE_RIG,
    }
