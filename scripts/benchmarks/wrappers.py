"""The Ansible module against `template` tasks, and the Puppet function against ERB."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from generation.schema import REPO

from .requests import request

HOSTS = 50
PUPPET_CALLS = 500
FOLDER = "{{ base }}/{{ inventory_hostname }}"


def timed(command: list[str | Path], env: dict[str, str]) -> float:
    began = time.perf_counter()
    done = subprocess.run(
        command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began


def rendered(binary: Path) -> list[str]:
    response = json.loads(subprocess.check_output([binary], input=json.dumps(request()).encode()))
    return [file["content"] for file in response["files"]]


@contextmanager
def ssh_server(scratch: Path) -> Iterator[dict[str, Any]]:
    """An sshd on the private loopback, and the variables that reach it."""
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", scratch / key], check=True)
    (scratch / "known").write_text(f"[127.0.0.1]:2222 {(scratch / 'host.pub').read_text()}")
    settings = ["ListenAddress 127.0.0.1:2222", f"HostKey {scratch}/host", "StrictModes no", "PidFile none"]
    settings += [f"AuthorizedKeysFile {scratch}/client.pub", "Subsystem sftp internal-sftp"]
    Path("/run/sshd").mkdir(exist_ok=True)
    server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", os.devnull, *(f"-o{line}" for line in settings)])
    try:
        yield {
            "ansible_host": "127.0.0.1",
            "ansible_port": 2222,
            "ansible_ssh_private_key_file": str(scratch / "client"),
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={scratch}/known",
        }
    finally:
        server.terminate()


def ansible(binary: Path, scratch: Path) -> None:
    shutil.copytree(REPO / "ansible_module", scratch / "ansible_collections/kubejoin/kubeadm")
    for index, content in enumerate(rendered(binary)):
        (scratch / f"{index}.j2").write_text(content.replace('"worker"', "{{ inventory_hostname }}"))
    tasks: dict[str, list[dict[str, Any]]] = {
        "module": [
            {"kubejoin.kubeadm.worker_config": request(name="{{ inventory_hostname }}") | {"root": FOLDER}}
        ],
        "templates": [
            {"file": {"path": f"{FOLDER}/conf.d", "state": "directory"}},
            {"template": {"src": "0.j2", "dest": f"{FOLDER}/config.yaml", "mode": "0600"}},
            {"template": {"src": "1.j2", "dest": f"{FOLDER}/conf.d/50.conf", "mode": "0644"}},
        ],
    }
    hosts = [f"node-{index}" for index in range(HOSTS)]
    env = {
        "ANSIBLE_COLLECTIONS_PATH": str(scratch),
        "KUBEJOIN_BIN": str(binary),
        "ANSIBLE_HOME": str(scratch),
    }

    def first_write(name: str, connection: dict[str, Any]) -> float:
        shutil.rmtree(scratch / "nodes", ignore_errors=True)
        for host in hosts:
            (scratch / "nodes" / host).mkdir(parents=True)
        variables = connection | {
            "base": str(scratch / "nodes"),
            "ansible_python_interpreter": sys.executable,
        }
        play = {"hosts": "all", "gather_facts": False, "vars": variables, "tasks": tasks[name]}
        (scratch / "play.yml").write_text(json.dumps([play]))
        playbook = Path(sys.executable).with_name("ansible-playbook")
        return timed([playbook, "-i", ",".join(hosts), scratch / "play.yml"], env)

    with ssh_server(scratch) as over_ssh:
        for label, connection in [
            ("local hosts", {"ansible_connection": "local"}),
            ("hosts over ssh", over_ssh),
        ]:
            ours, theirs = (first_write(name, connection) for name in tasks)
            print(
                f"Ansible, {HOSTS} {label}: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}x faster"
            )


def puppet(binary: Path, scratch: Path) -> None:
    shutil.copytree(REPO / "puppet_function", scratch / "modules/kubejoin")
    (scratch / "join.erb").write_text(rendered(binary)[0].replace('"worker"', "<%= @name %>"))
    options = json.dumps(request()).replace('": ', '" => ')
    calls = [f"kubejoin::render({options})", f"template('{scratch}/join.erb')"]
    manifest = [
        f"with(Timestamp()) |$began| {{ Integer[1, {PUPPET_CALLS}].each |$name| {{ $result = {call} }}\n"
        'notice("took ${Float(Timestamp() - $began)}") }\n'
        for call in calls
    ]
    (scratch / "site.pp").write_text("".join(manifest))
    folders = [f"--{name}={scratch}/{name}" for name in ("confdir", "vardir", "ssldir")]
    command = ["puppet", "apply", *folders, f"--modulepath={scratch}/modules", f"{scratch}/site.pp"]
    log = subprocess.check_output(command, env=os.environ | {"KUBEJOIN_BIN": str(binary)}, text=True)
    ours, erb = (float(seconds) / PUPPET_CALLS * 1e3 for seconds in re.findall(r"took ([\d.]+)", log))
    print(f"Puppet: {ours:.1f} ms for each call, against {erb:.2f} ms for an ERB template")
