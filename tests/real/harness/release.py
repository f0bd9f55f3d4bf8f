"""Packs a release, and reads the commands that the manual gives for installing it."""

import os
import re
import subprocess
import tomllib

from harness.machine import REPO, need_programs

VERSION = tomllib.loads((REPO / "Cargo.toml").read_text())["package"]["version"]
COLLECTION = f"kubejoin-kubeadm-{VERSION}.tar.gz"
MODULE = f"kubejoin-kubejoin-{VERSION}.tar.gz"
R10K_MODULE = f"kubejoin-{VERSION}-r10k.tar.gz"
INSTALL_PAGES = ["getting-started.md", "ansible.md", "puppet.md"]

_GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.com"),
}


def _run(command, environment, check, cwd=None):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "check": False}
    done = subprocess.run(command, env=os.environ | environment, cwd=cwd, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def package(*arguments, repository, check=True):
    return _run([REPO / "scripts/package", *arguments], {"KUBEJOIN_REPOSITORY": repository}, check)


def git(folder, *arguments):
    need_programs("git")
    return _run(["git", *arguments], _GIT_ENVIRONMENT, check=True, cwd=folder).stdout.strip()


def push_puppet_branch(checkout, tarball, remote, check=True):
    need_programs("git", "jq")
    return _run([REPO / "scripts/push-puppet-branch", tarball, remote], _GIT_ENVIRONMENT, check, checkout)


def assert_static(path):
    need_programs("readelf")
    headers = _run(["readelf", "--program-headers", "--dynamic", path], {}, check=True).stdout
    assert "LOAD" in headers
    assert "INTERP" not in headers
    assert "NEEDED" not in headers


def documented(heading, **placeholders):
    """The code blocks between a heading of the install pages and the next, with their placeholders filled."""
    pages = "".join((REPO / "docs" / name).read_text() for name in INSTALL_PAGES)
    # A comment in a code block begins like a heading, so blocks are passed over whole.
    pattern = rf"^#+ {re.escape(heading)}\n((?:```.*?^```\n|(?!#|```)[^\n]*\n)*)"
    sections = [section for section in re.findall(pattern, pages, re.M | re.S) if "```" in section]
    assert len(sections) == 1, f"{len(sections)} sections with code are named {heading!r} in {INSTALL_PAGES}"
    (section,) = sections
    for word, value in (placeholders | {"VERSION": VERSION}).items():
        section = section.replace(word, value)
    return re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)
