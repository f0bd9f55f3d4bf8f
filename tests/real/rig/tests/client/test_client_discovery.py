"""Which servers get the token. `converge --dry-run` asks fake_api.py from a bare node of the join rig."""

import sys

import pytest
from client_support import (
    ADD_ADDRESSES,
    BEHIND_PROXY,
    FAKE_API,
    HOSTS,
    IPV6,
    NAME,
    PROXY,
    Case,
    Certificates,
    Outcome,
)

from harness.converge import REFUSED, WRONG_TOKEN
from harness.rig import TOKEN
from harness.worker import codes

NO_HASH = {"discovery_token_hash": None, "skip_ca_verification": True}
BY_URL = {
    "discovery_file": f"https://{NAME}:8443/discovery.conf",
    "controller_address": None,
    "discovery_token_hash": None,
}
TRUSTED = {
    "ipv4": Case(),
    # The rig does not forward IPv6, which kubeadm asks for.
    "ipv6": Case(IPV6, request={"ignore_preflight_errors": ["all"]}),
    "name": Case(NAME),
    "proxy": Case(BEHIND_PROXY, env=PROXY),
    "no-proxy": Case(env=PROXY | {"NO_PROXY": "192.0.2.0/24"}),
    "no-hash": Case(request=NO_HASH),
    "url": Case(request=BY_URL, env={"SSL_CERT_FILE": "/opt/cases/cluster-ca.crt"}),
}
# Each with the finding that it gives, where only one is right.
UNTRUSTED = {
    "other-ca": (Case(ca="other", certificate="other"), "ca-mismatch"),
    "other-ca-unsigned": (Case(ca="other", certificate="other", signed_with=None), "ca-mismatch"),
    "copied-cluster-info": (Case(certificate="other"), None),
    "copied-cluster-info-unsigned": (Case(certificate="other", signed_with=None), None),
    "ca-added-to-the-bundle": (Case(ca="both", certificate="other", signed_with=None), None),
    "other-name": (Case(certificate="other-name"), None),
    "no-hash-unsigned": (Case(request=NO_HASH, signed_with=None), "token-rejected"),
    "no-hash-wrong-signature": (Case(request=NO_HASH, signed_with=WRONG_TOKEN), "token-rejected"),
    "no-hash-copied-cluster-info": (Case(request=NO_HASH, certificate="other"), None),
    "url-of-unknown-ca": (Case(request=BY_URL), None),
    **{
        fault: (Case(faults={"GET": [fault]}), "api-unreachable")
        for fault in ("redirect", "flood", "web_page")
    },
    "starting": (Case(faults={"GET": [503]}), "api-unreachable"),
}
CASES = TRUSTED | {name: case for name, (case, _) in UNTRUSTED.items()}


@pytest.fixture(scope="module")
def outcome(rig, binary, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("discovery")
    certificates = Certificates(scratch)
    (scratch / "both-ca.crt").write_text(certificates.text("cluster-ca.crt", "other-ca.crt"))
    join = {"token": TOKEN, "discovery_token_hash": certificates.hash("cluster"), "node_name": "new"}
    script = f"{ADD_ADDRESSES}; echo '{HOSTS}' >>/etc/hosts\n"
    for name, case in CASES.items():
        case.write(scratch / name, certificates, join | {"controller_address": f"{case.host}:8443"})
        converge = f"kubejoin converge --dry-run --output json /opt/cases/{name}/request.json"
        script += f"{sys.executable} {FAKE_API} /opt/cases/{name} {converge} >{name}.json\n"
    run = rig.run("1.34.3", script, files={"/usr/bin/kubejoin": binary, "/opt/cases": scratch})
    return lambda name: Outcome(run.text(f"{name}.json"))


@pytest.mark.parametrize("name", TRUSTED)
def test_a_server_that_proves_itself_gets_the_token(outcome, name):
    played = outcome(name)
    assert set(codes(played.response(0), "warning")) <= {"insecure-discovery"}
    assert played.sent_token
    assert "authorization" not in map(str.lower, played.requests[0]["headers"])
    assert bool(played.tunnels) == (name == "proxy")


@pytest.mark.parametrize("name", UNTRUSTED)
def test_no_other_server_gets_the_token(outcome, name):
    played, code = outcome(name), UNTRUSTED[name][1]
    assert not played.sent_token
    answer = played.response(REFUSED if played.status else 0)
    found = set(codes(answer, "error") + codes(answer, "warning")) - {"insecure-discovery"}
    assert found == {code} if code else found
