"""Debian's docker-registry, with a private CA and a password."""

import contextlib
import http.client
import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.images import MANIFEST_TYPE, Image, digest
from harness.machine import clean_environment, need_namespaces, need_programs
from harness.passwords import password
from harness.server import Server

USERNAME = "puller"
# TOML, URLs and shells each give some of these characters a meaning.
AWKWARD = ":%40 \"o'pen\\$x#"


def make_certificate(stem: Path, name: str, *options: str | Path) -> str:
    """Write STEM.crt and STEM.key, and give the first. Without options it is a CA's."""
    need_programs("openssl")
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{stem}.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{stem}.crt", *options]
    subprocess.run(command, capture_output=True, check=True)
    return Path(f"{stem}.crt").read_text()


class Registry(Server):
    """A registry that holds `images`, by NAME:TAG. Each has a CA and a password of its own."""

    def __init__(self, folder: Path, name: str, address: str, port: int, images: dict[str, Image]) -> None:
        need_namespaces()
        need_programs("docker-registry", "htpasswd")
        super().__init__(folder, ["docker-registry", "serve", folder / "config.yml"], ready="listening on")
        self.name, self.address = name, address
        self.host = name if port == 443 else f"{name}:{port}"
        self.url = f"https://{self.host}"
        self.auth = {"username": USERNAME, "password": password(AWKWARD + name)}
        self._storage = {"filesystem": {"rootdirectory": str(folder / "storage")}}

        self.ca = make_certificate(folder / "ca", f"The CA of {name}")
        signed = ["-CA", folder / "ca.crt", "-CAkey", folder / "ca.key"]
        leaf = ["-addext", f"subjectAltName=DNS:{name}", "-addext", "basicConstraints=CA:FALSE"]
        make_certificate(folder / "server", name, *signed, *leaf)
        htpasswd = ["htpasswd", "-Bbc", folder / "htpasswd", USERNAME, self.auth["password"]]
        subprocess.run(htpasswd, capture_output=True, check=True)
        tls = {"certificate": str(folder / "server.crt"), "key": str(folder / "server.key")}
        self._write_config(
            folder / "config.yml",
            http={"addr": f"{address}:{port}", "tls": tls},
            auth={"htpasswd": {"realm": name, "path": str(folder / "htpasswd")}},
        )
        with self._open_for_pushes() as path:
            for reference, image in images.items():
                _push(path, *reference.split(":"), image)

    @property
    def access(self) -> dict[str, dict]:
        """The options with which a node trusts this registry and signs in to it."""
        return {"registry_ca_certs": {self.host: self.ca}, "registry_auth": {self.host: self.auth}}

    def _write_config(self, path: Path, **sections: object) -> None:
        storage = self._storage | {"maintenance": {"uploadpurging": {"enabled": False}}}
        path.write_text(json.dumps({"version": "0.1", "storage": storage} | sections))

    @contextlib.contextmanager
    def _open_for_pushes(self) -> Iterator[str]:
        """Serve the same storage on a socket file, which needs no network."""
        # pytest's folders are too deep for a socket's name.
        with tempfile.TemporaryDirectory() as scratch:
            config, path = Path(scratch, "config.yml"), f"{scratch}/socket"
            http = {"net": "unix", "addr": path, "relativeurls": True}
            self._write_config(config, http=http, log={"accesslog": {"disabled": True}})
            command = ["unshare", "--net", "docker-registry", "serve", config]
            with subprocess.Popen(command, env=clean_environment(), stderr=subprocess.PIPE) as server:
                try:
                    assert any(b"listening on" in line for line in server.stderr), (
                        "the registry did not start"
                    )
                    yield path
                finally:
                    server.kill()


def _push(path: str, name: str, tag: str, image: Image) -> None:
    for blob in (image.config, image.layer):
        upload = _send(path, "POST", f"/v2/{name}/blobs/uploads/")
        _send(path, "PUT", f"{upload}&digest={digest(blob)}", blob)
    _send(path, "PUT", f"/v2/{name}/manifests/{tag}", image.manifest, MANIFEST_TYPE)


def _send(path: str, method: str, url: str, body: bytes = b"", kind: str = "application/octet-stream") -> str:
    """Give the answer's location."""
    with contextlib.closing(http.client.HTTPConnection("registry")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(path)
        connection.request(method, url, body, {"Content-Type": kind})
        answer = connection.getresponse()
        assert answer.status in (201, 202), answer.read()
        return answer.headers["Location"]
