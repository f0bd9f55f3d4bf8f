"""examples/ansible/check-fleet.yml, which checks an inventory through `render --batch`."""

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


def test_the_fleet_passes_today_and_one_worker_blocks_the_upgrade(check):
    status, output = check()
    assert status == 0, output

    status, output = check("-e", "kubernetes_version=1.35")
    assert status == 2
    assert "worker2: feature_gates.AppArmor: " in output
    assert "worker1:" not in output
    assert "worker3:" not in output


@pytest.mark.full
@pytest.mark.parametrize("count", [1, 300])
def test_answers_are_matched_to_their_workers_and_show_no_token(check, tmp_path, count):
    hosts = {f"node{n}": {"worker_config": dict(REQUEST)} for n in range(count)}
    refused = list(hosts)[::70]
    for name in refused:
        hosts[name]["worker_config"]["kubelet_extra_config"] = {f"{name}Field": 1}
    inventory = tmp_path / "inventory.json"
    inventory.write_text(json.dumps({"workers": {"hosts": hosts, "vars": {"kubernetes_version": "1.34"}}}))

    status, output = check("-vvv", inventory=inventory)

    assert status == 2
    assert [name for name in hosts if f"{name}: kubelet_extra_config.{name}Field" in output] == refused
    assert SECRET not in output


@pytest.mark.full
def test_a_missing_binary_fails_the_check(check):
    status, output = check(KUBEJOIN_BIN="/no/kubejoin")

    assert status == 2
    assert "/no/kubejoin did not answer" in output
