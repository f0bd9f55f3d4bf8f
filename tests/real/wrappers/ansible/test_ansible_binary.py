"""Which binary the collection picks, and what it says when none will do."""

import os
import re
import runpy
import shutil
import subprocess

import pytest
from ansible_support import MODULE, REQUEST, Controller, path_with, script, succeeded, tree

from harness.machine import SYSTEM_PATH, cannot_run, need_programs

NATIVE = os.uname().machine
FOREIGN = "aarch64" if NATIVE == "x86_64" else "x86_64"


def pretend_architecture(folder, name):
    script(folder / "uname", f"echo {name}")
    return path_with(folder)


@pytest.fixture
def tasks(root):
    rendered = {"msg": "{{ (request | kubejoin.kubeadm.render).ok }}"}
    return [
        {"name": "module", MODULE: REQUEST | {"root": str(root)}, "ignore_errors": True},
        {"name": "filter", "debug": rendered, "vars": {"request": REQUEST}, "ignore_errors": True},
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [(None, "No such file"), ("echo kubejoin 99.0.0", "kubejoin 99.0.0")],
    ids=["missing", "another release"],
)
def test_an_unusable_kubejoin_bin_is_named(newest, tasks, root, tmp_path, body, cause):
    named = script(tmp_path / "named", body) if body else tmp_path / "named"

    results = newest.play(tasks, env={"KUBEJOIN_BIN": named}).results

    for result in (results["module"], results["filter"]):
        assert f"{named}" in result["msg"]
        assert cause in result["msg"]
        assert "Install the release tarball" in result["msg"]
    assert not tree(root)


def test_a_binary_that_dies_fails_the_task(newest, tasks, binary, tmp_path):
    dying = script(tmp_path / "dying", f'[ "$1" = --version ] && exec {binary} --version\nexit 7')

    results = newest.play(tasks, env={"KUBEJOIN_BIN": dying}).results

    assert "gave no response: exit status 7" in results["module"]["msg"]
    assert "gave no response" in results["filter"]["msg"]


def test_kubejoin_bin_must_fit_the_target(newest, tasks, binary, tmp_path):
    env = pretend_architecture(tmp_path / "bin", FOREIGN) | {"KUBEJOIN_BIN": binary}

    assert f"it is for {NATIVE}, not {FOREIGN}" in newest.play(tasks, env=env).results["module"]["msg"]


def test_the_target_architecture_picks_the_packaged_binary(
    ansible_newest, collections, tasks, binary, tmp_path
):
    copy = shutil.copytree(collections, tmp_path / "collections")
    packaged = copy / "ansible_collections/kubejoin/kubeadm/plugins/modules/__bin" / FOREIGN
    script(packaged, f'touch {tmp_path}/used; exec {binary} "$@"')
    env = pretend_architecture(tmp_path / "bin", FOREIGN)

    assert Controller(ansible_newest, copy, tmp_path).play(tasks, env=env).results["module"]["changed"]
    assert (tmp_path / "used").exists()


def test_a_target_with_no_packaged_binary_uses_its_own(newest, tasks, binary, tmp_path):
    env = pretend_architecture(tmp_path / "bin", "s390x")
    shutil.copy(binary, tmp_path / "bin/kubejoin")

    assert newest.play(tasks, env=env).results["module"]["changed"]


def test_the_collection_searches_the_same_folders_as_the_binary(repo):
    source = (repo / "src/system/programs.rs").read_text()
    (of_binary,) = re.findall(r"const USUAL_FOLDERS: .*?=(.*?);", source, re.DOTALL)
    of_collection = runpy.run_path(repo / "ansible_module/plugins/plugin_utils/search_path.py")

    assert of_collection["USUAL_FOLDERS"] == re.findall(r'"(.*?)"', of_binary)


def test_kubeadm_and_kubejoin_are_found_outside_sudos_path(cluster, binary):
    need_programs("sudo")
    files = {
        "/opt/bin/kubejoin": binary,
        # As on the RHEL family.
        "/etc/sudoers.d/short-path": "Defaults secure_path = /sbin:/bin:/usr/sbin:/usr/bin\n",
    }
    steps = """
        rm -r /opt/collections/ansible_collections/kubejoin/kubeadm/plugins/modules/__bin
        mv /usr/bin/kubeadm /usr/local/bin
        if sudo sh -c 'command -v kubeadm || command -v kubejoin'; then exit 1; fi
        ANSIBLE_BECOME_ALLOW_SAME_USER=true role join
    """
    run = cluster.run(steps, roles={"join": {"worker_config": {}, "worker_token_host": "cp1"}}, files=files)

    assert "join" in succeeded(run, "join").steps("done")


@pytest.mark.full
def test_installed_from_git(ansible_bin, repo, tasks, binary, root, tmp_path):
    need_programs("git")
    if shutil.which("kubejoin", path=SYSTEM_PATH):
        cannot_run("kubejoin is installed on this machine's PATH")
    clone = tmp_path / "clone"
    shutil.copytree(repo / "ansible_module", clone / "ansible_module")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        subprocess.run(["git", "-C", clone, *command], check=True, capture_output=True)
    controller = Controller(ansible_bin, tmp_path / "collections", tmp_path)
    controller.run("ansible-galaxy", "collection", "install", f"git+file://{clone}#/ansible_module")

    without = controller.play(tasks).results
    for result in (without["module"], without["filter"]):
        assert f"There is no kubejoin binary for {NATIVE}" in result["msg"]
        assert "cargo install" in result["msg"]

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/kubejoin").symlink_to(binary)
    results = controller.play(tasks, env=path_with(tmp_path / "bin")).results
    assert results["filter"]["msg"] is True
    assert "kind: JoinConfiguration" in tree(root)["/etc/kubernetes/config.yaml"]
