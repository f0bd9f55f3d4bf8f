"""Debian's tinyproxy, with a password."""

from pathlib import Path

from harness.machine import need_programs
from harness.passwords import password
from harness.registry import Registry
from harness.server import Server

PORT = 3128
# tinyproxy allows no special character in a password. So the URL encodes plain ones, since systemd minds `%`.
PASSWORD, PASSWORD_IN_URL = password("-a.b"), password("%2Da%2Eb")
# Its own hosts file lets the proxy resolve a name that nobody else can.
WITH_HOSTS = 'mount --bind "$1/hosts" /etc/hosts && exec tinyproxy -d -c "$1/tinyproxy.conf"'


class Proxy(Server):
    """A proxy on loopback that leads to one registry."""

    def __init__(self, folder: Path, registry: Registry) -> None:
        need_programs("tinyproxy")
        (folder / "hosts").write_text(f"{registry.address} {registry.name}\n")
        (folder / "tinyproxy.conf").write_text(f"Listen 127.0.0.1\nPort {PORT}\nBasicAuth node {PASSWORD}\n")
        command = ["unshare", "--mount", "sh", "-c", WITH_HOSTS, "sh", folder]
        super().__init__(folder, command, ready="Accepting connections")


def proxy_url(host: str, port: int = PORT, secret: str = PASSWORD_IN_URL) -> str:
    return f"http://node:{secret}@{host}:{port}"
