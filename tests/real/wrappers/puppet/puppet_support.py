"""Runs `puppet apply`, on this machine in a scratch folder or on the rig's node."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.machine import CACHE, SYSTEM_PATH, run_offline
from harness.rig import TOKEN

SECRET = TOKEN.partition(".")[2]
REQUEST = {
    "kubernetes_version": "1.34.3",
    "controller_address": "192.0.2.1",
    "token": TOKEN,
    "discovery_token_hash": "ab" * 32,
}
# Without an augparse to ask, Facter compiles every Augeas lens to learn the version: half of each run's time.
STUBS = Path(__file__).with_name("stubs")
PATH = f"{STUBS}:{SYSTEM_PATH}"
# With this folder in RUBYLIB, the machine's `puppet` and `rspec` load Puppet 8.
PUPPET_8 = CACHE / "puppet-8/usr/lib/ruby/vendor_ruby"
# The statuses of --detailed-exitcodes.
UNCHANGED, NOT_COMPILED, CHANGED, FAILED, CHANGED_AND_FAILED = 0, 1, 2, 4, 6


def literal(value):
    """JSON data as Puppet source."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)} => {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "undef" if value is None else json.dumps(value)


def hiera_data(parameters):
    data = {f"kubejoin::worker::{name}": value for name, value in parameters.items()}
    return data | {"lookup_options": {"kubejoin::worker::token": {"convert_to": "Sensitive"}}}


def hiera_config(data_file):
    level = {"name": "node", "data_hash": "json_data", "datadir": str(data_file.parent)}
    return json.dumps({"version": 5, "hierarchy": [level | {"path": data_file.name}]})


def events(report):
    """The events of Kubejoin_worker[node] in a report, as {property: (status, message)}."""
    resource = yaml.load(report, yaml.BaseLoader)["resource_statuses"]["Kubejoin_worker[node]"]
    return {event["property"]: (event["status"], event["message"]) for event in resource["events"]}


@dataclass
class Puppet:
    """A Puppet whose settings, state and reports are all below `home`."""

    home: Path
    env: dict
    wrapper: tuple = ()

    @property
    def modules(self):
        return self.home / "modules"

    def run(self, *arguments, check=True):
        folders = [f"--{name}={self.home / name}" for name in ("confdir", "codedir", "vardir", "ssldir")]
        folders += [f"--{name}={self.home}/vardir/{name}" for name in ("logdir", "rundir", "publicdir")]
        command = [
            *self.wrapper,
            "puppet",
            *arguments,
            *folders,
            f"--modulepath={self.modules}",
            "--color=false",
        ]
        return run_offline(command, env=self.env, check=check, cwd=self.home)

    def apply(self, manifest, *flags, expect=CHANGED, hiera=None):
        """Returns all that Puppet printed."""
        (self.home / "site.pp").write_text(manifest)
        (self.home / "data.json").write_text(json.dumps(hiera_data(hiera or {})))
        (self.home / "hiera.yaml").write_text(hiera_config(self.home / "data.json"))
        options = ["--detailed-exitcodes", "--reports=store", f"--hiera_config={self.home}/hiera.yaml"]
        done = self.run("apply", *options, *flags, "site.pp", check=False)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    def agent(self, manifest, *flags, expect=CHANGED):
        """Runs the real agent with no server, on a catalog compiled here. Returns all that it printed."""
        (self.home / "site.pp").write_text(manifest)
        compile_only = [
            "--certname=node",
            "--manifest=site.pp",
            "--render-as=rich_data_json",
            "--log_level=err",
        ]
        catalog = self.home / "client/catalog/node.json"
        catalog.parent.mkdir(parents=True, exist_ok=True)
        catalog.write_text(self.run("catalog", "compile", *compile_only).stdout)
        self._certify()
        options = ["--onetime", "--no-daemonize", "--verbose", "--detailed-exitcodes", "--certname=node"]
        options += ["--use_cached_catalog", f"--client_datadir={self.home}/client", "--server=localhost"]
        options += ["--no-report", "--certificate_revocation=false", f"--libdir={self.modules}/kubejoin/lib"]
        done = self.run("agent", *options, *flags, check=False)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    def _certify(self):
        """The agent will not start without a certificate, so it gets one that is its own CA."""
        key, certificate = self.home / "ssldir/private_keys/node.pem", self.home / "ssldir/certs/node.pem"
        if not certificate.exists():
            for file in key, certificate:
                file.parent.mkdir(parents=True, exist_ok=True)
            request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=node"]
            run_offline([*request, "-keyout", key, "-out", certificate])
            certificate.with_name("ca.pem").write_text(certificate.read_text())

    def events(self):
        return events((self.home / "vardir/state/last_run_report.yaml").read_text())

    def reports(self):
        return "".join(path.read_text() for path in (self.home / "vardir/reports").rglob("*.yaml"))


# `converge NAME STATUS [FLAG...]` applies /opt/site.pp with the Hiera data NAME, into NAME.log and NAME.yaml.
_NODE_PRELUDE = """
    converge() {
      local status=0
      cp "/opt/steps/$1.json" /opt/data.json
      puppet apply --detailed-exitcodes --color=false --show_diff --hiera_config=/opt/hiera.yaml \\
        --reports=store --reportdir=/rig/out/reports --lastrunreport="/rig/out/$1.yaml" \\
        "${@:3}" /opt/site.pp &>"$1.log" || status=$?
      cat "$1.log"
      ((status == $2))
    }
    puppet module install /opt/module.tar.gz --ignore-dependencies
"""


def run_on_node(rig, tarballs, version, script, steps, files=None, **options):
    """Install the module's tarball on a bare node and run `script`. No log or report may hold the token."""
    files = {
        "/opt/module.tar.gz": tarballs.puppet,
        "/usr/local/sbin/augparse": STUBS / "augparse",
        "/opt/site.pp": "include kubejoin::worker",
        "/opt/hiera.yaml": hiera_config(Path("/opt/data.json")),
        **{
            f"/opt/steps/{name}.json": hiera_data({"health_period": 3} | step) for name, step in steps.items()
        },
        **(files or {}),
    }
    run = rig.run(version, _NODE_PRELUDE + script, files=files, **options)
    reports = list((run.directory / "reports").rglob("*.yaml"))
    assert reports
    assert SECRET not in run.log + "".join(path.read_text() for path in reports)
    return run
