"""The binary alone in a playbook's library/, with no collection, under both Ansible versions."""

import json
import shutil

import pytest
import yaml
from ansible_support import REQUEST, SECRET, Controller, succeeded, tree

from harness import manual
from harness.rig import STEADY_NODE
from harness.worker import live, steps

FROM_FILE = "{{ lookup('file', 'worker.yaml') | from_yaml }}"
SETTINGS = {"feature_gates": {"QOSReserved": True}, "kubelet_extra_config": {"maxPods": 57}}


@pytest.fixture
def bare(ansible_bin, binary, tmp_path):
    (tmp_path / "library").mkdir()
    shutil.copy(binary, tmp_path / "library/kubejoin")
    (tmp_path / "worker.yaml").write_text(yaml.safe_dump(REQUEST | SETTINGS))
    return Controller(ansible_bin, tmp_path / "no-collections", tmp_path)


def task(name, **arguments):
    return {"name": name, "kubejoin": arguments, "ignore_errors": True}


def test_it_previews_writes_once_and_shows_no_token(bare, root, tmp_path):
    from_file = {"request": FROM_FILE, "root": str(root)}
    directly = {name: f"{{{{ {name} }}}}" for name in REQUEST} | SETTINGS | {"root": str(root)}
    (tmp_path / "variables.json").write_text(json.dumps(REQUEST))

    preview = bare.play([task("preview", **from_file)], "--check", "--diff", "-vvv")
    assert (preview.changed, tree(root)) == (1, {})
    assert "+maxPods: 57" in preview.output

    tasks = [
        task("first", **from_file),
        task("again", **from_file, command="apply"),
        task("directly", **directly),
        task("beside", **from_file, node_name="renamed"),
    ]
    play = bare.play(tasks, "-e", "@variables.json", "--diff", "-vvv")

    assert [name for name, result in play.results.items() if result["failed"]] == []
    assert [name for name, result in play.results.items() if result["changed"]] == ["first", "beside"]
    assert "renamed" in play.output
    assert SECRET in tree(root)["/etc/kubernetes/config.yaml"]
    assert SECRET not in preview.output + play.output


def test_a_refusal_fails_the_task_and_writes_nothing(bare, root):
    from_file = {"request": FROM_FILE, "root": str(root)}
    tasks = [
        task("misspelt", **from_file, kubelet_extra_config={"maxPod": 5}),
        task("command", **from_file, command="join"),
        task("flag", **from_file, drain=True),
        task("flag's value", **from_file, command="converge", health_timeout="soon"),
        task("text", request="{{ lookup('file', 'worker.yaml') }}", root=str(root)),
    ]

    play = bare.play(tasks, "-vvv")

    messages = {name: result["msg"] for name, result in play.results.items() if result["failed"]}
    assert "maxPods" in messages["misspelt"]
    assert 'command cannot be "join". Give apply, converge or status.' in messages["command"]
    assert "give `command: converge`" in messages["flag"]
    assert "Give a number of seconds" in messages["flag's value"]
    assert "from_yaml" in messages["text"]
    assert tree(root) == {}
    assert SECRET not in play.output


def test_the_manuals_playbook_joins_changes_and_reports_a_node(each_cluster, binary, repo):
    (playbook,) = yaml.safe_load(manual.blocks(repo / "docs/ansible.md")[0].text)
    converge = playbook["tasks"][0]["kubejoin"] | {"health_period": 2}
    more_pods = {"kubelet_extra_config": {"maxPods": 58}}
    tasks = [
        task("preview", **converge) | {"check_mode": True},
        task("join", **converge),
        task("again", **converge),
        task("in sync", command="status"),
        task("no restart", **converge, **more_pods, restart=False),
        task("drift", command="status"),
        task("restart", **converge, **more_pods),
    ]
    files = STEADY_NODE | {
        "/opt/play/library/kubejoin": binary,
        "/opt/play/worker.yaml": each_cluster.credentials | SETTINGS,
        "/opt/play/site.json": [playbook | {"tasks": tasks}],
    }

    run = each_cluster.run("play bare /opt/play/site.json -vvv; rig-snapshot end", files=files)

    results = succeeded(run, "bare").results
    assert [name for name, result in results.items() if result["failed"]] == ["drift"]
    changed = [name for name, result in results.items() if result["changed"]]
    assert changed == ["preview", "join", "no restart", "restart"]
    assert "join" in steps(results["preview"], "would")
    assert "join" in steps(results["join"], "done")
    assert results["in sync"]["in_sync"]
    assert results["no restart"]["restart_required"] == ["kubelet"]
    assert "this module with `command: converge`" in results["drift"]["msg"]
    assert live(run.snapshot("end"), "maxPods", "featureGates") == (58, {"QOSReserved": True})
