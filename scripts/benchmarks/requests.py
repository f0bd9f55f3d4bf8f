"""The requests that are measured."""

import json
import subprocess
from pathlib import Path
from typing import Any

import yaml

from generation.schema import REPO
from kubelets.catalog import holds, table

VERSION = "1.34.3"
JOIN = {
    "kubernetes_version": VERSION,
    "controller_address": "192.0.2.1",
    "token": "abcdef.0123456789abcdef",
    "discovery_token_hash": "ab" * 32,
    "container_runtime": "containerd",
}


def request(times: int = 1, name: str = "worker") -> dict[str, Any]:
    """Eight settings for each of `times`: four config fields, two labels, a taint and a gate."""
    fields = yaml.safe_load((REPO / "tests/fixtures/every-field.yaml").read_text())
    # These need no other setting.
    alone = [key for key in fields if not key.startswith(("cpu", "enableS", "eviction", "image", "max", "s"))]
    alone = [key for key in alone if isinstance(fields[key], (str, int, list)) and not key.startswith("pre")]
    gates = [row["name"] for row in table("gates") if holds(row, VERSION) and row["stage"] == "alpha"]
    return JOIN | {
        "node_name": name,
        "kubelet_extra_config": {key: fields[key] for key in alone[: 4 * times]},
        "node_labels": {f"example.com/label-{index}": "value" for index in range(2 * times)},
        "node_extra_taints": [f"taint-{index}=value:NoSchedule" for index in range(times)],
        "feature_gates": dict.fromkeys(gates[:times], True),
    }


def rendered(binary: Path) -> list[str]:
    response = json.loads(subprocess.check_output([binary], input=json.dumps(request()).encode()))
    return [file["content"] for file in response["files"]]
