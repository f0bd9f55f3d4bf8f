"""The packages refuse the binary of release 0.1, which lacks commands and flags that they use."""

import json

import pytest

from harness.machine import SYSTEM_PATH, need_programs

REQUEST = {"kubernetes_version": "1.34.3", "kubelet_extra_config": {"maxPods": 57}}


@pytest.fixture
def environment(tmp_path):
    """KUBEJOIN_BIN names a stand-in for 0.1, which would accept any request."""
    old = tmp_path / "kubejoin"
    old.write_text("""#!/bin/sh\n[ "$1" = --version ] && echo kubejoin 0.1.0 || echo '{"ok": true}'\n""")
    old.chmod(0o755)
    return {"HOME": tmp_path, "KUBEJOIN_BIN": old}


def test_the_collection_refuses_it(offline, ansible_newest, tarballs, environment, tmp_path):
    environment["PATH"] = f"{ansible_newest}:{SYSTEM_PATH}"
    offline(["ansible-galaxy", "collection", "install", tarballs.ansible], env=environment)
    arguments = json.dumps({"request": REQUEST, "root": str(tmp_path)})
    task = ["ansible", "localhost", "--module-name", "kubejoin.kubeadm.worker_config", "--args", arguments]

    done = offline(task, env=environment, check=False)

    assert done.returncode
    assert "--version gave 'kubejoin 0.1.0'" in done.stdout + done.stderr


def test_the_module_refuses_it(offline, repo, environment, tmp_path):
    need_programs("puppet")
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/kubejoin").symlink_to(repo / "puppet_function")
    folders = [f"--{name}={tmp_path / name}" for name in ("confdir", "vardir", "logdir", "rundir", "ssldir")]
    manifest = "kubejoin::render({'kubernetes_version' => '1.34.3'})"
    command = ["puppet", "apply", *folders, f"--modulepath={tmp_path}/modules", "--execute", manifest]

    done = offline(command, env=environment, check=False)

    assert done.returncode
    assert "it is version 0.1.0" in done.stderr
