"""The cases that fake_api.py plays, and their certificates."""

import base64
import hashlib
import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness.rig import TOKEN

FAKE_API = Path(__file__).with_name("fake_api.py")
# All are on loopback, in a private network. Only the proxy knows the way to BEHIND_PROXY.
IPV4, IPV6, NAME, BEHIND_PROXY = "192.0.2.20", "[2001:db8::20]", "api.cluster.test", "hidden.cluster.test"
ADD_ADDRESSES = f"ip address add {IPV4}/32 dev lo; ip address add {IPV6[1:-1]}/128 dev lo nodad"
HOSTS = f"127.0.0.1 localhost\n{IPV4} {NAME}\n"
PROXY = {"HTTPS_PROXY": "http://127.0.0.1:3128"}


class Certificates:
    """The CAs `cluster` and `other`, a server certificate from each, and one for another name."""

    def __init__(self, folder):
        self.folder = folder
        names = f"IP:127.0.0.1,IP:{IPV4},IP:{IPV6[1:-1]},DNS:{NAME},DNS:{BEHIND_PROXY}"
        for ca in ("cluster", "other"):
            self._issue(f"{ca}-ca")
            self._issue_for_server(ca, ca, names)
        self._issue_for_server("other-name", "cluster", "DNS:other.test")

    def _openssl(self, arguments, **options):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True, **options).stdout

    def _issue(self, name, more=""):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        self._openssl(f"req -x509 {key} -subj /CN=kubernetes-{name} -out {name}.crt {more}")

    def _issue_for_server(self, name, ca, names):
        extensions = f"-addext basicConstraints=CA:false -addext subjectAltName={names}"
        self._issue(name, f"-CA {ca}-ca.crt -CAkey {ca}-ca.key {extensions}")

    def text(self, *files):
        return "".join((self.folder / file).read_text() for file in files)

    def hash(self, ca):
        return hashlib.sha256(self._openssl(f"pkey -in {ca}-ca.key -pubout -outform der")).hexdigest()


@dataclass
class Case:
    host: str = IPV4
    # For each HTTP method, how to answer in turn: a status, a method of `Api`, or None for properly.
    faults: dict = field(default_factory=dict)
    stalls_handshake: bool = False
    stalls_tunnel: bool = False
    env: dict = field(default_factory=dict)
    certificate: str = "cluster"
    # The CA that the kubeconfig or cluster-info names, and the token that signs cluster-info.
    ca: str = "cluster"
    signed_with: str | None = TOKEN
    request: dict = field(default_factory=dict)

    def write(self, folder, certificates, request):
        authority = base64.b64encode(certificates.text(f"{self.ca}-ca.crt").encode()).decode()
        cluster = {"server": f"https://{self.host}:8443", "certificate-authority-data": authority}
        info = {"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "", "cluster": cluster}]}
        kubeconfig = info | {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        files = {
            "case.json": vars(self) | {"cluster_info": json.dumps(info)},
            "kubeconfig": kubeconfig,
            "request.json": {
                key: value for key, value in (request | self.request).items() if value is not None
            },
        }
        folder.mkdir(parents=True)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        pem = certificates.text(f"{self.certificate}.crt", f"{self.certificate}.key")
        (folder / "server.pem").write_text(pem)


class Outcome:
    """What fake_api.py printed."""

    def __init__(self, text):
        vars(self).update(json.loads(text))
        self.printed = self.out + self.err
        assert TOKEN.split(".")[1] not in self.printed + json.dumps(self.tunnels)
        self.sent_token = TOKEN.split(".")[1] in json.dumps(self.requests)

    def response(self, status):
        assert self.status == status, self.printed
        return json.loads(self.out)
