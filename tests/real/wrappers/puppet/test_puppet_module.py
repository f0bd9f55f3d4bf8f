"""The module as a package: its specs, metadata, reference page and ways of installing."""

import hashlib
import json
import re
import shutil
import subprocess
import sys

import pytest
from puppet_support import CHANGED, FAILED, NOT_COMPILED, PATH, REQUEST, UNCHANGED, literal

from harness.machine import SYSTEM_PATH, cannot_run, need_programs

RENDER = f"notice(kubejoin::render({literal(REQUEST)})['api_version'])"


def test_the_second_puppet_is_8(puppet_8):
    assert puppet_8.run("apply", "--version").stdout.startswith("8.")


def test_rspec(each_puppet, offline, repo):
    need_programs("rspec")
    done = offline(["rspec"], cwd=repo / "puppet_function", env=each_puppet.env)
    assert re.search(r"^[1-9]\d* examples, 0 failures$", done.stdout, re.MULTILINE)


def test_metadata_has_the_version_of_the_binary(offline, repo, binary):
    need_programs("metadata-json-lint")
    module = repo / "puppet_function"
    offline(["metadata-json-lint", module / "metadata.json"])
    version = offline([binary, "--version"]).stdout.split()[1]
    assert json.loads((module / "metadata.json").read_text())["version"] == version
    assert f"VERSION = '{version}'" in (module / "lib/puppet_x/kubejoin.rb").read_text()


def test_reference_is_current_and_has_every_option(puppet, offline, binary):
    module = puppet.modules / "kubejoin"
    reference = (module / "REFERENCE.md").read_text()
    offline(["puppet", "strings", "generate", "--format", "markdown"], cwd=module)
    assert reference == (module / "REFERENCE.md").read_text(), (
        "run `puppet strings generate --format markdown`"
    )
    for name, option in json.loads(offline([binary, "schema"]).stdout)["properties"].items():
        entry = re.search(rf"^#####.*`{name}`\n\nData type: (.*)\n\n(.*)", reference, re.MULTILINE)
        assert entry, name
        assert not entry[2].startswith("Default value"), f"{name} has no description"
        if "Enum" in entry[1]:
            assert set(re.findall(r"'([^']+)'", entry[1])) == set(option["x-choices"]), name


def test_noop_tells_the_truth_before_the_binary_is_installed(bare_puppet, tarballs, root, tmp_path):
    bare_puppet.run("module", "install", tarballs.puppet, "--ignore-dependencies")
    installed = tmp_path / "kubejoin"
    hiera = REQUEST | {"fail_swap_on": False, "root": str(root), "binary_path": str(installed)}

    planned = bare_puppet.apply("include kubejoin::worker", "--noop", hiera=hiera, expect=0)
    assert not installed.exists()
    assert not list(root.iterdir())
    assert not list(bare_puppet.home.glob("vardir/kubejoin*"))

    done = bare_puppet.apply("include kubejoin::worker", hiera=hiera)
    (due,) = re.findall(r"/files: .*would (.*) \(noop\)", planned)
    assert "50-kubejoin.conf" in due
    assert f"done: {due}" in done
    assert "(noop)" not in bare_puppet.apply("include kubejoin::worker", "--noop", hiera=hiera, expect=0)

    installed.write_text("#!/bin/sh\necho kubejoin 0.0.1\n")
    outdated = bare_puppet.apply("include kubejoin::worker", "--noop", hiera=hiera, expect=0)
    assert "content: current_value" in outdated
    assert "would" not in outdated


# Serves the working folder over loopback while the command runs.
WITH_WEB_SERVER = """
import http.server, subprocess, sys, threading
server = http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:]))
"""


def test_binary_source_is_run_and_installed_only_with_the_right_checksum(puppet_8, binary, root, tmp_path):
    del puppet_8.env["KUBEJOIN_BIN"]
    puppet_8.wrapper = (sys.executable, "-c", WITH_WEB_SERVER)
    served, installed, calls = puppet_8.home / "served", tmp_path / "kubejoin", tmp_path / "calls"
    served.write_text(f'#!/bin/sh\necho "$1" >>{calls}\nexec {binary} "$@"\n')
    hiera = REQUEST | {"root": str(root), "binary_path": str(installed)}
    hiera["binary_source"] = "http://127.0.0.1:8000/served"

    def apply(checksum, *flags, expect):
        data = hiera | {"binary_sha256": checksum}
        return puppet_8.apply("include kubejoin::worker", *flags, hiera=data, expect=expect)

    wrong, right = "0" * 64, hashlib.sha256(served.read_bytes()).hexdigest()
    assert "does not have the checksum" in apply(wrong, "--noop", expect=FAILED)
    apply(wrong, expect=FAILED)
    assert not calls.exists()
    assert "would create" in apply(right, "--noop", expect=UNCHANGED)
    assert not installed.exists()
    apply(right, expect=CHANGED)
    assert installed.read_text() == served.read_text()
    assert (root / "etc/kubernetes/config.yaml").exists()
    apply(right, expect=UNCHANGED)


@pytest.mark.full
def test_module_from_a_git_url(bare_puppet, repo, binary, root, tmp_path):
    need_programs("git")
    if shutil.which("kubejoin", path=SYSTEM_PATH):
        cannot_run("a kubejoin is installed on this machine, so the case without one cannot be shown")
    subprocess.run(["git", "clone", "--quiet", repo.as_uri(), tmp_path / "clone"], check=True)
    (bare_puppet.modules / "kubejoin").symlink_to(tmp_path / "clone/puppet_function")
    hiera = REQUEST | {"root": str(root)}

    for manifest, status in (RENDER, NOT_COMPILED), ("include kubejoin::worker", FAILED):
        log = bare_puppet.apply(manifest, hiera=hiera, expect=status)
        assert "No kubejoin binary was found" in log
        assert "binary_source" in log

    (tmp_path / "bin").mkdir()
    shutil.copy(binary, tmp_path / "bin/kubejoin")
    bare_puppet.env["PATH"] = f"{tmp_path}/bin:{PATH}"
    log = bare_puppet.apply(f"{RENDER} include kubejoin::worker", hiera=hiera, expect=CHANGED)
    assert "kubeadm.k8s.io/v1beta4" in log
    assert REQUEST["token"] in (root / "etc/kubernetes/config.yaml").read_text()
