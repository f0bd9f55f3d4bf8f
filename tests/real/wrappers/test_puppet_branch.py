"""scripts/push-puppet-branch, from a shallow checkout to a local remote, as in the release workflow."""

import json
import tarfile

import pytest

from harness.release import MODULE, R10K_MODULE, VERSION, git, push_puppet_branch

BRANCH = "puppet-module"


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "remote")
    git(tmp_path, "init", "--initial-branch=main", "author")
    for message in "First", "Second":
        git(tmp_path / "author", "commit", "--allow-empty", "--message", message)
    git(tmp_path / "author", "push", tmp_path / "remote", "main")
    return tmp_path / "remote"


@pytest.fixture
def push(remote, tmp_path_factory):
    def from_a_new_checkout(tarball, check=True):
        checkout = tmp_path_factory.mktemp("checkout")
        git(checkout, "clone", "--depth=1", remote.as_uri(), ".")
        done = push_puppet_branch(checkout, tarball, "origin", check)
        assert git(checkout, "status", "--short", "--branch") == "## main...origin/main"
        return done

    return from_a_new_checkout


@pytest.fixture
def module(tmp_path_factory):
    def with_one_file(version, name):
        folder = tmp_path_factory.mktemp("module")
        (folder / "metadata.json").write_text(json.dumps({"version": version}))
        (folder / name).write_text(name)
        with tarfile.open(folder / "module.tar.gz", "w:gz") as archive:
            for file in "metadata.json", name:
                archive.add(folder / file, file)
        return folder / "module.tar.gz"

    return with_one_file


def files(remote, ref):
    return set(git(remote, "ls-tree", "-r", "--name-only", ref).splitlines())


def test_the_branch_and_the_tag_have_the_module_at_their_top_and_no_binary(remote, push, tarballs):
    push(tarballs.directory / R10K_MODULE)

    with tarfile.open(tarballs.directory / R10K_MODULE) as archive:
        packed = {entry.name for entry in archive if entry.isfile()}
    assert files(remote, BRANCH) == {name for name in packed if not name.startswith("files/bin/")} != packed
    assert git(remote, "rev-parse", f"{BRANCH}-v{VERSION}") == git(remote, "rev-parse", BRANCH)


def test_a_later_release_follows_the_earlier_one_and_keeps_its_tag(remote, push, module):
    push(module("1.0.0", "old"))
    push(module("1.1.0", "new"))

    assert files(remote, BRANCH) == {"metadata.json", "new"}
    assert files(remote, f"{BRANCH}-v1.0.0") == {"metadata.json", "old"}
    assert git(remote, "rev-parse", f"{BRANCH}~") == git(remote, "rev-parse", f"{BRANCH}-v1.0.0")


def test_a_pushed_version_is_never_replaced(remote, push, module):
    push(module("1.0.0", "old"))
    refs = git(remote, "show-ref")

    assert "already pushed" in push(module("1.0.0", "old")).stderr
    changed = push(module("1.0.0", "new"), check=False)
    assert changed.returncode == 1
    assert "release a new version" in changed.stderr
    assert git(remote, "show-ref") == refs


def test_the_tarball_with_a_top_folder_is_refused(remote, push, tarballs):
    refs = git(remote, "show-ref")
    done = push(tarballs.directory / MODULE, check=False)

    assert done.returncode == 1
    assert "no metadata.json at its top" in done.stderr
    assert git(remote, "show-ref") == refs


def test_a_remote_that_cannot_be_read_is_an_error(remote, module, tmp_path):
    done = push_puppet_branch(remote, module("1.0.0", "old"), tmp_path / "missing", check=False)

    assert done.returncode == 1
    assert "could not read the remote" in done.stderr
