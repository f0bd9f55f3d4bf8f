"""Has a real runtime pull an image with the /etc of a folder, beside real registries and no other network."""

import base64
import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from harness import containerd
from harness.machine import CACHE, need_path, need_programs
from harness.registry import Registry

PULL_OVER_CRI = """
curl --silent --show-error --dump-header headers --output reply --http2-prior-knowledge \
  --unix-socket /run/containerd/containerd.sock --header 'content-type: application/grpc' \
  --data-binary @request http://localhost/runtime.v1.ImageService/PullImage
"""

# The cgroups are this machine's, so dockerd may only read them. It starts a containerd of its own.
PULL_WITH_DOCKER = """
set -e
cd "$1"
mount --bind etc /etc
for folder in /run /opt /var/lib; do mount -t tmpfs tmpfs $folder; done
findmnt -Rrno TARGET /sys | while read -r folder; do mount -o remount,bind,ro "$folder"; done
mount --bind -o ro /proc/sys /proc/sys
docker() { curl --silent --unix-socket /run/docker.sock "$@"; }
PATH=$2:$PATH dockerd --iptables=false --bridge=none --ip-forward=false --storage-driver=vfs --group=0 2>log &
until docker --fail --output info http://localhost/info; do
  kill -0 $! || { cat log >&2; exit 1; }
  sleep 0.1
done
docker --request POST --header "X-Registry-Auth: $4" "http://localhost/images/create?fromImage=$3" >reply
docker "http://localhost/images/$3/json" >image
"""


@dataclass(frozen=True)
class Pull:
    """`image` is the ID of what arrived, if anything did."""

    image: str | None
    message: str


def with_containerd(program: str, root: Path, registries: list[Registry], image: str) -> Pull:
    """Pull over CRI with no credentials, as the kubelet does for a pod without a pull secret."""
    message = _field(_field(image.encode()))
    (root / "request").write_bytes(b"\0" + len(message).to_bytes(4, "big") + message)
    script = _serve(root, registries) + containerd.START + PULL_OVER_CRI
    containerd.in_namespaces(script, root, containerd.program(program))
    headers = dict(re.findall(r"^(grpc-\w+): *(.*)$", (root / "headers").read_text(), re.M))
    if headers["grpc-status"] != "0":
        return Pull(None, unquote(headers["grpc-message"]))
    return Pull(re.search(rb"sha256:\w{64}", (root / "reply").read_bytes())[0].decode(), "")


def with_docker(root: Path, registry: Registry, image: str) -> tuple[Pull, dict]:
    """Pull with the registry's password, since dockerd keeps none. Also give what `docker info` would."""
    need_programs("containerd", "curl")
    programs = need_path(CACHE / "docker/usr/sbin/dockerd").parent
    auth = base64.urlsafe_b64encode(json.dumps(registry.auth).encode()).decode()
    containerd.in_namespaces(_serve(root, [registry]) + PULL_WITH_DOCKER, root, programs, image, auth)
    found, info = (json.loads((root / name).read_text()) for name in ("image", "info"))
    return Pull(found.get("Id"), (root / "reply").read_text()), info


def _field(content: bytes) -> bytes:
    """Field 1 of a protobuf message, with a length of one byte."""
    assert len(content) < 128
    return bytes([0x0A, len(content)]) + content


def _serve(root: Path, registries: list[Registry]) -> str:
    (root / "etc/hosts").write_text("".join(f"{each.address} {each.name}\n" for each in registries))
    return "".join(f"ip address add {each.address}/32 dev lo\n{each.start}" for each in registries)
