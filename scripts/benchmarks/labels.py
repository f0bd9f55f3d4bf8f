"""How the time to change a joined node's labels grows with their number."""

import json
import statistics
from pathlib import Path

from generation.schema import REPO

from .program import Command, once
from .requests import JOIN

JOINED = {
    "etc/kubernetes/kubelet.conf": "users:\n- user:\n    client-certificate: /var/lib/kubelet/client.pem\n",
    "var/lib/kubelet/client.pem": (REPO / "tests/fixtures/node.crt").read_text(),
    "var/lib/kubelet/config.yaml": "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n",
    "var/lib/kubelet/kubeadm-flags.env": 'KUBELET_KUBEADM_ARGS=""\n',
}
ROUNDS = 9


def seconds_to_change(binary: Path, root: Path, labels: int) -> float:
    """The median of runs that each give every label a new value."""
    for name, text in JOINED.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    request = root / "request.json"
    command: Command = [binary, "apply", "--root", root, "--output", "json", request]

    def apply(value: int) -> float:
        values = {f"l{index}": str(value) for index in range(labels)}
        request.write_text(json.dumps(JOIN | {"node_labels": values}))
        return once(command, None).seconds

    apply(0)
    return statistics.median(apply(value) for value in range(1, ROUNDS + 1))


def measure(binary: Path, scratch: Path) -> None:
    few, many = (seconds_to_change(binary, scratch / str(labels), labels) for labels in (1000, 10000))
    print(f"Changing 1,000 labels: {few * 1e3:.0f} ms")
    print(f"Changing 10,000 labels: {many * 1e3:.0f} ms, {many / few:.1f}x the time of 1,000")
