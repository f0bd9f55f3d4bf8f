"""The real node with no images, and what a test can see of its runtime."""

import base64
from pathlib import Path

from harness import images
from harness.node import Node

# The node's address for loopback beside it.
BESIDE = "192.0.2.1"
STOCK_CONFIG = "/root/stock-config.toml"
CTR = "ctr --namespace k8s.io"

# Below certs.d even an empty folder changes what containerd does.
FILES = r"""
find /etc ! -type d -printf '%p %m %l\n' -o -path '/etc/containerd/certs.d/*' -print
find /etc/{containerd,default,kubernetes,systemd} -type f -exec sha256sum {} +
find /var/lib -maxdepth 2 -type f -regex '/var/lib/kubelet/.*\.\(yaml\|env\)' -exec sha256sum {} +
"""
UNITS = """
systemctl show containerd kubelet --property Id,UnitFileState,DropInPaths,NeedDaemonReload | paste -s
"""
# What the daemon runs with, which can differ from its files.
LIVE_RUNTIME = rf"""
systemctl is-active --quiet containerd || exit 0
printf '\0\0\0\0\2\10\1' | curl --silent --http2-prior-knowledge --header 'content-type: application/grpc' \
  --unix-socket /run/containerd/containerd.sock --data-binary @- \
  http://localhost/runtime.v1.RuntimeService/Status |
  grep -aoE '"(sandboxImage|configPath|username)":"[^"]*"'
tr '\0' '\n' </proc/$(systemctl show containerd --property MainPID --value)/environ | sed -n '/_proxy=/Ip'
{CTR} containers list --quiet
"""


def busybox(node: Node, scratch: Path) -> images.Image:
    archive = scratch / "busybox.tar"
    archive.write_bytes(base64.b64decode(node.run("base64 /usr/local/share/busybox-image.tar").stdout))
    return images.from_archive(archive)


def make_bare(node: Node) -> None:
    """Give the node its stock runtime, with no image and no container, outside any cluster."""
    node.run(f"""
        test -e {STOCK_CONFIG} || cp /etc/containerd/config.toml {STOCK_CONFIG}
        install -m 644 {STOCK_CONFIG} /etc/containerd/config.toml
        find /etc/containerd -mindepth 1 ! -name config.toml -delete
        rm -rf /etc/systemd/system/containerd.service{{,.d}}
        systemctl enable containerd
        systemctl reset-failed containerd
        systemctl restart containerd
    """)
    node.reset()
    node.run(f"""
        {CTR} images list --quiet | xargs --no-run-if-empty {CTR} images remove --sync
        test -z "$({CTR} content list --quiet; {CTR} containers list --quiet)"
    """)


def containers(node: Node) -> list[str]:
    """Sandboxes count too."""
    return node.run(f"{CTR} containers list --quiet").stdout.split()


def state(node: Node) -> set[str]:
    """What a failed run must leave as it was: files, units, the runtime's settings, containers and Nodes."""
    nodes = {f"Node {item['metadata']['uid']}" for item in node.api("/api/v1/nodes")["items"]}
    return nodes | set(node.run(FILES + UNITS + LIVE_RUNTIME).stdout.splitlines())
