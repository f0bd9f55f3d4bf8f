"""The tasks, run directly by the task protocol. Bolt itself is not used."""

import json
import re
from pathlib import Path

import pytest
from puppet_support import REQUEST, SECRET, STUBS, events, run_on_node

from harness.rig import STEADY_NODE

TASKS = ["converge", "leave", "status", "sync_node"]
LABEL, ADMIN_LABEL = "example.com/pool", "node-role.kubernetes.io/batch"
ADMIN = {"kubeconfig": "/rig/cp/admin.conf"}

# `task TASK NAME STATUS` runs a task with the parameters /opt/tasks/NAME.json, into NAME.json.
# As under Bolt, only the script and the files that its metadata names are there.
TASK_PRELUDE = """
    modules=$(puppet config print modulepath | cut -d: -f1)
    task() {
      local status=0 folder=$(mktemp -d) script=kubejoin/tasks/$1.rb
      (cd "$modules" && cp -r --parents "$script" $(jq -r '.files[]' "kubejoin/tasks/$1.json") "$folder")
      chmod +x "$folder/$script"
      jq --arg task "kubejoin::$1" '. + {_task: $task}' "/opt/tasks/$2.json" |
        "$folder/$script" >"$2.json" || status=$?
      cat "$2.json"
      ((status == $3))
    }
"""


def steps(run, name, status="done"):
    return [step["name"] for step in run.json(f"{name}.json")["steps"] if step["status"] == status]


@pytest.mark.parametrize("name", TASKS)
def test_each_parameter_is_a_flag_of_the_command(offline, repo, binary, name):
    metadata = json.loads((repo / f"puppet_function/tasks/{name}.json").read_text())
    usage = offline([binary, name.replace("_", "-"), "--help"]).stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([a-z-]+)", usage)}

    assert set(metadata["parameters"]) - flags == {"request"}
    assert metadata["input_method"] == "stdin"
    assert metadata["parameters"]["request"]["sensitive"]


def test_a_task_without_a_binary_says_so(offline, repo):
    task = repo / "puppet_function/tasks/converge.rb"
    done = offline(
        [task], input=json.dumps({"request": REQUEST}), env={"KUBEJOIN_BIN": "/no/it"}, check=False
    )

    assert done.returncode == 1
    assert "/no/it" in json.loads(done.stdout)["_error"]["msg"]
    assert SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize("folder", ["/usr/local/bin", "/usr/local/sbin", "/opt/bin"])
def test_the_task_the_fact_and_the_class_find_the_binary_under_crons_path(
    puppet, offline, binary, root, folder
):
    # The folder is a private mount, so the machine's own stays as it is.
    install = f"mount -t tmpfs none {Path(folder).parent}; mkdir {folder}; ln -s {binary} {folder}/kubejoin"
    puppet.wrapper = ("unshare", "--mount", "sh", "-ec", f'{install}; exec "$@"', "sh")
    puppet.env = {"PATH": f"{STUBS}:/usr/bin:/bin"}

    task = [*puppet.wrapper, puppet.modules / "kubejoin/tasks/sync_node.rb"]
    done = offline(task, input='{"request": {}, "kubeconfig": "/none"}', env=puppet.env, check=False)
    assert "sync-node needs node_name" in json.loads(done.stdout)["_error"]["msg"]

    manifest = "include kubejoin::worker notice(\"The fact is a ${type($facts['kubejoin'], 'generalized')}\")"
    assert "The fact is a Hash" in puppet.apply(manifest, hiera=REQUEST | {"root": str(root)})
    assert (root / "etc/kubernetes/config.yaml").exists()


@pytest.mark.full
def test_the_class_and_the_tasks_see_a_worker_through(rig, tarballs):
    joined = {"configure_node": True, "node_startup_taints": ["example.com/starting=yes:NoSchedule"]}
    labelled = joined | {"node_labels": {LABEL: "blue"}, "node_admin_labels": {ADMIN_LABEL: "yes"}}
    static = labelled | {
        "kubelet_extra_config": {"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "500m"}}
    }
    classes = {"join": joined | rig.credentials, "label": labelled, "refused": static, "settled": static}
    classes |= dict.fromkeys(["leaving", "leave", "left"], static | {"ensure": "absent"})
    drain = {"request": static, "drain": True, "health_period": 2, "restart": True, "force": None}
    tasks = {
        "unmarked": {"request": labelled},
        "followed": {"request": labelled, "admin_follows": True},
        "unsynced": {},
        "sync": ADMIN | {"request": labelled | {"node_name": "worker"}},
        "synced": ADMIN | {"request": None, "_noop": True},
        "preview": drain | {"_noop": True},
        "drain": drain,
        "delete": ADMIN | {"request": {"node_name": "worker"}, "delete": True},
        "rejoin": {"request": rig.credentials, "health_period": 2},
        "reset": ADMIN | {"drain": False},
    }
    script = """
        converge join 2
        converge label 6
        task converge unmarked 1
        task converge followed 0
        task status unsynced 1
        task sync_node sync 0
        task status synced 0
        converge refused 4
        task converge preview 0
        task converge drain 0
        rig-snapshot changed
        converge settled 0
        converge leaving 0 --noop
        test -e /etc/kubernetes/kubelet.conf
        converge leave 2
        test ! -e /etc/kubernetes/kubelet.conf -a ! -e /etc/kubernetes/kubelet.conf.d/50-kubejoin.conf
        converge left 0
        id=$(grep -o 'machine_id=[0-9a-f]*' leave.log | cut -d= -f2)
        jq --arg id "$id" '.machine_id = $id' /opt/tasks/delete.json >/opt/tasks/deleted.json
        task sync_node deleted 0
        task converge rejoin 0
        task leave reset 0
        rig-api /api/v1/nodes >nodes.json
    """
    files = STEADY_NODE | {f"/opt/tasks/{name}.json": parameters for name, parameters in tasks.items()}
    script = TASK_PRELUDE + script
    run = run_on_node(rig, tarballs, "1.34.3", script, classes, files, timeout=900)

    assert events(run.text("label.yaml"))["node_object"][0] == "success"
    assert events(run.text("label.yaml"))["other"][0] == "failure"
    assert "the task `kubejoin::sync_node`" in run.text("label.log")
    assert "kubectl" in run.json("unmarked.json")["_error"]["msg"]
    assert run.json("followed.json")["needs_admin"]
    assert ADMIN_LABEL in run.json("unsynced.json")["_error"]["msg"]
    assert (run.json("synced.json")["in_sync"], run.json("synced.json")["inferred"]) == (True, False)
    assert "[needs-drain]" in run.text("refused.log")
    assert "`drain=true`" in run.text("refused.log")
    assert {"drain", "restart-kubelet", "uncordon"} <= set(steps(run, "preview", "would")) & set(
        steps(run, "drain")
    )
    changed = run.snapshot("changed")
    assert changed.configz["cpuManagerPolicy"] == "static"
    assert {LABEL: "blue", ADMIN_LABEL: "yes"}.items() <= changed.node["metadata"]["labels"].items()
    assert "example.com/starting" in [taint["key"] for taint in changed.node["spec"]["taints"]]
    assert "node-object-unchanged" not in run.text("settled.log")

    for name, status in ("leaving", "noop"), ("leave", "success"):
        found = {key: event[0] for key, event in events(run.text(f"{name}.yaml")).items()}
        assert found == dict.fromkeys(["drain", "membership", "files"], status)
    assert "The Node worker stays" in run.text("leave.log")
    assert steps(run, "deleted") == ["delete-node"]
    assert "join" in steps(run, "rejoin")
    assert steps(run, "reset") == ["reset", "delete-node", "remove-files"]
    assert [node["metadata"]["name"] for node in run.json("nodes.json")["items"]] == ["control-plane"]
