"""Runs real playbooks, on this machine or in the join rig, and reads back what happened."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness.machine import REPO, SYSTEM_PATH, run_offline

EXAMPLES = ["feature-gates", "air-gapped", "swap", "rook-attach-detach", "systemd-cgroup"]
MODULE = "kubejoin.kubeadm.worker_config"
CONVERGE = "kubejoin.kubeadm.worker_converge"
TOKEN = "kubejoin.kubeadm.worker_token"
ROLE = "kubejoin.kubeadm.worker"

SECRET = "s3cr3ts3cr3t0123"
REQUEST = {
    "kubernetes_version": "1.34.3",
    "controller_address": "192.0.2.1:6443",
    "token": f"abcdef.{SECRET}",
    "discovery_token_hash": "sha256:" + "ab" * 32,
}
ANY_TOKEN = re.compile(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b")
WARNING = re.compile(r"^\[WARNING\]: (.*?\[[a-z-]+\])$", re.MULTILINE | re.DOTALL)

# No host has a Python, so a task that needs one fails.
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": "/no/python"}
CALLBACKS = Path(__file__).parent / "callback_plugins"


@dataclass
class Play:
    """One finished ansible-playbook."""

    status: int
    output: str
    record: str

    @property
    def results(self):
        """The last result of each task that ran, by its name."""
        lines = map(json.loads, self.record.splitlines())
        return {name.removeprefix(f"{ROLE} : "): result for name, result in lines}

    @property
    def converged(self):
        """The role's last call of worker_converge."""
        return self.results["Converge the node"]

    def steps(self, status):
        return [step["name"] for step in self.converged["steps"] if step["status"] == status]

    @property
    def warnings(self):
        """What Ansible printed as warnings. 2.14 folds them over several lines."""
        return [" ".join(text.split()) for text in WARNING.findall(self.output)]

    @property
    def changed(self):
        return int(re.findall(r" changed=(\d+)", self.output)[-1])

    @property
    def failure(self):
        """The message of the task that ended the play."""
        assert self.status == 2, self.output
        return [result for result in self.results.values() if result["failed"]][-1]["msg"]


class Controller:
    """An Ansible with the collection installed, and local hosts."""

    def __init__(self, programs, collections, home):
        self._programs, self._home = programs, home
        self.environment = {"HOME": home, "ANSIBLE_COLLECTIONS_PATH": collections}

    def run(self, program, *arguments, env=None, **options):
        command = [self._programs / program, *arguments]
        return run_offline(command, env=self.environment | (env or {}), **{"cwd": self._home} | options)

    def play(self, tasks, *arguments, env=None, check=True, hosts="node"):
        """Run tasks, given as data or as YAML text."""
        (self._home / "tasks.yml").write_text(tasks if isinstance(tasks, str) else json.dumps(tasks))
        play = {
            "hosts": hosts,
            "gather_facts": False,
            "vars": LOCAL,
            "tasks": [{"import_tasks": "tasks.yml"}],
        }
        (self._home / "play.yml").write_text(json.dumps([play]))
        record = self._home / "record"
        record.write_text("")
        settings = {"RECORD": record, "ANSIBLE_CALLBACK_PLUGINS": CALLBACKS} | (env or {})
        command = ["ansible-playbook", "-i", f"{hosts},", "play.yml", *arguments]
        done = self.run(*command, env=settings, check=check)
        return Play(done.returncode, done.stdout + done.stderr, record.read_text())


RIG_PRELUDE = """
    ansible-galaxy collection install "$TARBALL" 2>&1 | cat
    # play NAME PLAYBOOK [ARGUMENT...]: a failure is recorded, for the test to judge.
    play() {
      local status=0
      RECORD=$PWD/$1.record ansible-playbook -i /opt/inventory.json -v --diff "${@:2}" 2>&1 |
        cat >"$1.output" || status=$?
      echo $status >"$1.status"
    }
    # role NAME [ARGUMENT...]: runs the role with the variables of /opt/NAME.json.
    role() { play "$1" /opt/role.json -e "@/opt/$1.json" "${@:2}"; }
    # tokens: the names of the cluster's bootstrap tokens.
    tokens() { rig-api /api/v1/namespaces/kube-system/secrets | jq -c '[.items[].metadata.name]'; }
"""


class Cluster:
    """The join rig, with the collection installed from its tarball."""

    def __init__(self, rig, programs, tarball):
        self._rig, self._programs, self._tarball = rig, programs, tarball
        self.credentials = rig.credentials

    def run(self, script, *, version="1.34.3", roles=None, files=None, connection=LOCAL, **options):
        """`roles` gives the variables for each `role NAME` of the script."""
        shared = {"worker_token_kubeconfig": "/rig/cp/admin.conf", "worker_health_period": 2}
        inventory = {
            "all": {"vars": connection | shared},
            "control_plane": {"hosts": {"cp1": None}},
            "workers": {"hosts": {"worker": None}},
        }
        files = (files or {}) | {
            "/opt/inventory.json": inventory,
            "/opt/role.json": [{"hosts": "workers", "become": True, "gather_facts": False, "roles": [ROLE]}],
            **{f"/opt/{name}.json": variables for name, variables in (roles or {}).items()},
        }
        env = {
            "TARBALL": self._tarball,
            "EXAMPLES": REPO / "examples/ansible",
            "ANSIBLE_CALLBACK_PLUGINS": CALLBACKS,
            "ANSIBLE_COLLECTIONS_PATH": "/opt/collections",
        }
        script = f"PATH=$PATH:{self._programs}\n{RIG_PRELUDE}{script}"
        return self._rig.run(version, script, files=files, env=env, timeout=600, **options)


def played(run, name):
    """The outcome of `play NAME` or `role NAME`. No run may show a token."""
    play = Play(int(run.text(f"{name}.status")), run.text(f"{name}.output"), run.text(f"{name}.record"))
    assert not ANY_TOKEN.search(play.output), play.output
    return play


def succeeded(run, name):
    play = played(run, name)
    assert play.status == 0, play.output
    return play


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def path_with(folder):
    return {"PATH": f"{folder}:{SYSTEM_PATH}"}


def tree(root):
    """Every file below root, by its path on the node."""
    return {f"/{path.relative_to(root)}": path.read_text() for path in root.rglob("*") if path.is_file()}
