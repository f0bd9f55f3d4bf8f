"""Boots the real node, and runs commands on it and beside it."""

import contextlib
import json
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from harness.machine import CACHE, REPO, cannot_run, clean_environment, need_namespaces, need_programs

REAL_NODE = REPO / "tests/real/node/real-node"
ENVIRONMENT = clean_environment({"KUBEJOIN_CACHE": CACHE})
NODE_RELEASE = "1.34.3"
NODE = "/api/v1/nodes/worker"


@contextlib.contextmanager
def booted(k8s_bin, work):
    """The node stays up until its standard input closes, so it cannot outlive pytest."""
    need_namespaces()
    need_programs("etcd", "ssh", "ip", "curl", "jq")
    if subprocess.run([REAL_NODE, "--built"], env=ENVIRONMENT, capture_output=True, check=False).returncode:
        cannot_run("the real node has no image: run scripts/setup as root on x86_64")
    command = [REAL_NODE, k8s_bin, work, "sh", "-c", "echo ready && cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (work / "start.log").open("w") as log,
        subprocess.Popen(command, env=ENVIRONMENT, stderr=log, **pipes) as machine,
    ):
        if machine.stdout.readline() != b"ready\n":
            pytest.fail(f"the node did not start: {(work / 'start.log').read_text()}", pytrace=False)
        yield Node(work)


def eventually(probe, what, seconds=180):
    """The first true value of probe(). The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > end:
            pytest.fail(f"gave up waiting until {what}")
        time.sleep(1)
    return value


class Node:
    def __init__(self, work):
        self.work = work
        self.join_command = self.beside("printenv", "JOIN_COMMAND").stdout.strip()
        self.kubeconfig = self.beside("printenv", "KUBECONFIG").stdout.strip()

    def beside(self, *command, env=None, check=True, timeout=900, **options):
        """Run a program on this machine, where it reaches the API server and the node and nothing else."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        words, began = [str(word) for word in command], time.monotonic()
        done = subprocess.run(
            [REAL_NODE, "--enter", self.work, *words],
            env=ENVIRONMENT | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
            **options,
        )
        ended = f"{shlex.join(words)} exited {done.returncode} after {time.monotonic() - began:.0f} s"
        with (self.work / "logs/commands.log").open("a") as log:
            print(f"$ {ended}\n{done.stdout}{done.stderr}", file=log)
        if check and done.returncode:
            pytest.fail(f"{ended}\n{done.stdout}{done.stderr}")
        return done

    def run(self, script, **options):
        """Run a script on the node, as root under `bash -euo pipefail`."""
        return self.beside("on-node", shlex.join(["bash", "-euo", "pipefail", "-c", script]), **options)

    def put(self, path, content, mode="644"):
        """`content` is text, a file to copy, or data to write as JSON."""
        script = f"install -D -m {mode} /dev/stdin {shlex.quote(path)}"
        if isinstance(content, Path):
            with content.open("rb") as file:
                self.run(script, stdin=file)
        else:
            self.run(script, input=content if isinstance(content, str) else json.dumps(content))

    def api(self, path, *curl_options):
        return json.loads(self.beside("node-api", path, *curl_options).stdout)

    def configz(self):
        """The live kubelet's configuration."""

        def fetch():
            done = self.beside("node-api", f"{NODE}/proxy/configz", check=False)
            return done.returncode == 0 and json.loads(done.stdout)["kubeletconfig"]

        return eventually(fetch, "the kubelet answers")

    def unit(self, name="kubelet"):
        """What `systemctl show` says of a unit."""
        return dict(line.split("=", 1) for line in self.run(f"systemctl show {name}").stdout.splitlines())

    def start_pod(self, name, image=""):
        self.beside("node-pod", name, image)

    def pod_processes(self):
        """The same for as long as no container has been started or stopped."""
        return self.run("pgrep -fx 'sleep 2147483647'").stdout.split()

    def reboot(self):
        self.beside("node-reboot")

    def reset(self):
        """Make the node bare again, which is much quicker than a boot."""
        self.api("/api/v1/namespaces/default/pods?gracePeriodSeconds=0", "-X", "DELETE")
        self.run("""
            test -e /var/lib/kubejoin -o -e /etc/kubernetes/kubelet.conf || exit 0
            systemctl unmask kubelet
            kubeadm reset --force
            rm -rf /var/lib/kubejoin /etc/kubernetes/{config.yaml,kubelet.conf.d,patches}
            echo KUBELET_EXTRA_ARGS= >/etc/default/kubelet
            systemctl enable --now kubelet
        """)
        self.api("/api/v1/nodes", "-X", "DELETE")
