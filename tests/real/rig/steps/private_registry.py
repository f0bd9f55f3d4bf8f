"""Serves one small image under any name, over HTTPS on loopback: private_registry.py CERTIFICATE KEY."""

import hashlib
import io
import json
import platform
import ssl
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def descriptor(kind: str, content: bytes) -> dict[str, object]:
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest(content), "size": len(content)}


def image() -> dict[str, bytes]:
    """Give the image's parts by their digests, and its manifest by the word `manifest` too."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("pause"))
    layer = archive.getvalue()
    config = json.dumps(
        {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": {"Entrypoint": ["/pause"]},
            "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
        }
    ).encode()
    manifest = json.dumps(
        {
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": descriptor("config.v1+json", config),
            "layers": [descriptor("layer.v1.tar", layer)],
        }
    ).encode()
    return {digest(part): part for part in (layer, config, manifest)} | {"manifest": manifest}


PARTS = image()


class Registry(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", MANIFEST_TYPE)
        self.send_header("Content-Length", str(len(self.part())))
        self.send_header("Docker-Content-Digest", digest(self.part()))
        self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        self.wfile.write(self.part())

    def part(self) -> bytes:
        return PARTS.get(self.path.rpartition("/")[2], PARTS["manifest"])


if __name__ == "__main__":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[1:])
    server = ThreadingHTTPServer(("127.0.0.1", 443), Registry)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
