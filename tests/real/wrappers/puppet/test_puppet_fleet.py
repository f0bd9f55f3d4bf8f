"""examples/puppet/check-fleet, run as docs/ci.md and its README tell."""

import re
import shutil

import pytest

from harness.machine import need_programs


@pytest.fixture
def fleet(repo, tmp_path):
    return shutil.copytree(repo / "examples/puppet/check-fleet", tmp_path / "fleet")


@pytest.fixture
def check_fleet(puppet, fleet, offline, binary, tmp_path):
    need_programs("jq")
    (tmp_path / "kubejoin").symlink_to(binary)

    def run(*arguments):
        env = puppet.env | {"PATH": f"{tmp_path}:{puppet.env['PATH']}", "MODULEPATH": puppet.modules}
        return offline([fleet / "check-fleet", *arguments], env=env, check=False)

    return run


@pytest.fixture
def manual(repo):
    return (repo / "docs/ci.md").read_text()


def test_the_example_passes_without_looking_up_the_token(check_fleet, fleet, manual):
    common = fleet / "data/common.yaml"
    common.write_text(re.sub(r"token: abcdef.*", 'token: "%{fails_if_read()}"', common.read_text()))
    done = check_fleet()
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"`{done.stdout.strip()}`" in manual


@pytest.mark.usefixtures("puppet_8")
def test_a_node_that_is_too_small_for_its_pool_is_refused(check_fleet, fleet):
    (fleet / "data/nodes/small-1.example.com.yaml").unlink()
    done = check_fleet()
    assert done.returncode == 1
    assert done.stdout.startswith("error[exceeds-machine]"), done.stdout + done.stderr
    assert "1 node: small-1.example.com" in done.stdout
    assert "Refused 1 of 3 nodes" in done.stdout


@pytest.mark.full
def test_an_upgrade_is_checked_through_sensitive_values(check_fleet, fleet):
    (fleet / "data/pools/batch.yaml").write_text(
        "kubejoin::worker::kubelet_extra_arguments: {pod-infra-container-image: example.com/pause:3.10}\n"
        "lookup_options: {kubejoin::worker::kubelet_extra_arguments: {convert_to: Sensitive}}\n"
    )
    done = check_fleet("--upgrade-to", "1.35")
    assert done.returncode == 1
    assert done.stdout.count("error[removed-flag]") == 1
    assert "3 nodes: batch-1.example.com, " in done.stdout


def test_facts_that_would_miss_a_nodes_data_fail_and_so_does_an_empty_fleet(check_fleet, fleet):
    facts = fleet / "facts/batch-1.example.com.json"
    facts.write_text(re.sub(r'"clientcert".*', "", facts.read_text()))
    done = check_fleet()
    assert done.returncode == 1
    assert "need clientcert" in done.stderr

    shutil.rmtree(fleet / "facts")
    done = check_fleet()
    assert done.returncode == 1
    assert "no node" in done.stdout + done.stderr
