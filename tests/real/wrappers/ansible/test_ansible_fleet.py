"""examples/ansible/check-fleet.yml, which checks an inventory through `check --batch`."""

import json

import pytest
from ansible_support import REQUEST, SECRET, path_with


@pytest.fixture
def check(controller, binary, repo, tmp_path):
    """Run the example with the binary on PATH, and give its status and output."""
    examples = repo / "examples/ansible"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/kubejoin").symlink_to(binary)

    def run(*arguments, inventory=examples / "fleet-inventory.yml", **env):
        command = ["ansible-playbook", "-i", inventory, examples / "check-fleet.yml", *arguments]
        done = controller.run(*command, env=path_with(tmp_path / "bin") | env, check=False)
        return done.returncode, done.stdout + done.stderr

    return run


def test_the_fleet_passes_today_and_shows_its_warnings(check):
    status, output = check()

    assert status == 0, output
    assert "warning[replaces-cluster-map]" in output
    assert "Accepted 3 nodes" in output


def test_an_upgrade_is_checked_for_the_limited_hosts_with_their_saved_facts(check):
    status, output = check("--limit", "worker2,worker3", "-e", "upgrade_to=1.35")

    assert status == 2
    assert "error[removed-gate]" in output
    assert "error[cgroup-v1]" in output
    assert "Refused 2 of 2 nodes" in output
    assert "worker1" not in output


def test_an_inventory_without_workers_fails(check, tmp_path):
    (tmp_path / "inventory.yml").write_text("nodes: {hosts: {worker1: }}")

    status, output = check(inventory=tmp_path / "inventory.yml")

    assert status == 2
    assert "The fleet is empty" in output


@pytest.mark.full
def test_a_large_fleet_names_the_refused_workers_and_shows_no_token(check, tmp_path):
    hosts = {f"node_{n}": {"worker_config": dict(REQUEST)} for n in range(300)}
    refused = list(hosts)[::70]
    for name in refused:
        hosts[name]["worker_config"]["kubelet_extra_config"] = {"maxPod": 1}
    inventory = tmp_path / "inventory.json"
    inventory.write_text(json.dumps({"workers": {"hosts": hosts, "vars": {"kubernetes_version": "1.34"}}}))

    status, output = check("-vvv", inventory=inventory)

    assert status == 2
    assert f"5 nodes: {', '.join(refused)}" in output
    assert SECRET not in output


@pytest.mark.full
def test_a_missing_binary_fails_the_check(check):
    status, output = check(KUBEJOIN_BIN="/no/kubejoin")

    assert status == 2
    assert "/no/kubejoin" in output
