"""The command, the role and the class on the real node, behind one call.

`converge(request, **switches)` takes switches by the class's names, such as `restart=False`.
Each front end gets its credentials as its users would, and only with `join=True`.
"""

import json
import re
from dataclasses import dataclass

from harness.machine import REPO, SYSTEM_PATH

# Long enough for an emulated kubelet to get as far as failing.
SWITCHES = {"health_period": 10}
ANY_TOKEN = re.compile(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b")


@dataclass
class Outcome:
    ok: bool
    changed: bool
    output: str
    # Only the command has these.
    status: int | None = None
    response: dict | None = None

    def __post_init__(self):
        assert not ANY_TOKEN.search(self.output), self.output

    def __repr__(self):
        return self.output


class Command:
    def __init__(self, node, binary):
        self._node = node
        node.put("/usr/bin/kubejoin", binary, "755")

    def converge(self, request, join=False, **switches):
        flags = []
        for name, value in (SWITCHES | switches).items():
            flag = name.replace("_", "-")
            flags.append(
                f"--{flag}" if value is True else f"--no-{flag}" if value is False else f"--{flag}={value}"
            )
        credentials = {"join_command": self._node.join_command} if join else {}
        script = f"/usr/bin/kubejoin converge --output json {' '.join(flags)}"
        done = self._node.run(script, input=json.dumps(request | credentials), check=False)
        assert done.stdout, done.stderr
        response = json.loads(done.stdout)
        assert response["ok"] == (done.returncode == 0), done.stdout
        output = done.stdout + done.stderr
        return Outcome(response["ok"], response.get("changed"), output, done.returncode, response)


class Role:
    """Ansible runs beside the node and reaches it over ssh. It is also the token host."""

    def __init__(self, node, programs, tarball, k8s_bin, home):
        self._node, self._programs, self._home = node, programs, home
        self._environment = {"HOME": home, "PATH": f"{k8s_bin}:{SYSTEM_PATH}"}
        play = {
            "hosts": "workers",
            "become": True,
            "gather_facts": False,
            "roles": ["kubejoin.kubeadm.worker"],
        }
        (home / "play.yml").write_text(json.dumps([play]))
        self._run("ansible-galaxy", "collection", "install", tarball)

    def _run(self, program, *arguments, **options):
        command = [self._programs / program, *arguments]
        return self._node.beside(*command, env=self._environment, cwd=self._home, **options)

    def converge(self, request, join=False, **switches):
        variables = {f"worker_{name}": value for name, value in (SWITCHES | switches).items()}
        if join:
            variables |= {"worker_token_host": "localhost", "worker_token_kubeconfig": self._node.kubeconfig}
        extra = json.dumps(variables | {"worker_config": request})
        done = self._run("ansible-playbook", "-v", "play.yml", "-e", extra, check=False)
        recap = re.search(r"^worker +: .* changed=(\d+)", done.stdout, re.M)
        assert recap, done.stdout + done.stderr
        return Outcome(done.returncode == 0, recap[1] != "0", done.stdout + done.stderr)


class Class:
    """The node's own Puppet applies the class, with its parameters in Hiera."""

    def __init__(self, node, tarball):
        self._node = node
        level = {"name": "node", "data_hash": "json_data", "datadir": "/opt", "path": "data.json"}
        node.put("/opt/hiera.yaml", {"version": 5, "hierarchy": [level]})
        node.put("/opt/module.tar.gz", tarball)
        node.put("/usr/local/sbin/augparse", REPO / "tests/real/wrappers/puppet/stubs/augparse", "755")
        node.run("puppet module install --force /opt/module.tar.gz")

    def converge(self, request, join=False, **switches):
        credentials = {"join_command": self._node.join_command} if join else {}
        parameters = request | credentials | SWITCHES | switches
        data = {f"kubejoin::worker::{name}": value for name, value in parameters.items()}
        sensitive = {"kubejoin::worker::join_command": {"convert_to": "Sensitive"}}
        self._node.put("/opt/data.json", data | {"lookup_options": sensitive})
        options = "--detailed-exitcodes --color=false --show_diff --hiera_config=/opt/hiera.yaml"
        done = self._node.run(f"puppet apply {options} -e 'include kubejoin::worker'", check=False)
        return Outcome(done.returncode in (0, 2), done.returncode in (2, 6), done.stdout + done.stderr)
