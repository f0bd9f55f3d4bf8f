"""Container images as a registry holds them."""

import hashlib
import io
import json
import platform
import tarfile
from dataclasses import dataclass
from pathlib import Path

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _descriptor(kind: str, content: bytes) -> dict[str, object]:
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest(content), "size": len(content)}


@dataclass(frozen=True)
class Image:
    config: bytes
    layer: bytes

    @property
    def id(self) -> str:
        """What a runtime calls the image, under whichever name it came."""
        return digest(self.config)

    @property
    def manifest(self) -> bytes:
        parts = {
            "config": _descriptor("config.v1+json", self.config),
            "layers": [_descriptor("layer.v1.tar", self.layer)],
        }
        return json.dumps({"schemaVersion": 2, "mediaType": MANIFEST_TYPE} | parts).encode()


def with_empty_file(name: str) -> Image:
    """An image that can be pulled, but not run."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo(name))
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Entrypoint": [f"/{name}"]},
        "rootfs": {"type": "layers", "diff_ids": [digest(layer.getvalue())]},
    }
    return Image(json.dumps(config).encode(), layer.getvalue())


def from_archive(path: Path) -> Image:
    """Read an archive such as the real node's recipe makes."""
    with tarfile.open(path) as archive:
        return Image(archive.extractfile("config.json").read(), archive.extractfile("layer.tar").read())
