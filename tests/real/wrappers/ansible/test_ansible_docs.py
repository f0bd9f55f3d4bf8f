"""The collection's documentation agrees with the binary, and ansible-lint is content."""

import json
import shutil
import subprocess

import yaml
from ansible_support import CONVERGE, MODULE, REQUEST, ROLE, TOKEN, path_with

from harness import manual

# Ansible documents these for every module.
COMMON_RESULTS = {"changed", "failed", "msg", "diff", "warnings"}


def document(controller, kind, name):
    return json.loads(controller.run("ansible-doc", "--json", "-t", kind, name).stdout)[name]


def test_ansible_doc_has_every_option_and_return_value(controller, binary, root):
    options = set(json.loads(subprocess.check_output([binary, "schema"]))["properties"])
    machine = {"root": str(root), "host_facts": {"cpus": "0-1", "memory": "4Gi"}}
    tasks = [{"name": name, name: REQUEST | machine} for name in (MODULE, CONVERGE)]
    results = controller.play(tasks).results

    module = document(controller, "module", MODULE)
    assert set(module["doc"]["options"]) == options | {"root", "request"}
    assert set(module["return"]) == set(results[MODULE]) - COMMON_RESULTS
    assert yaml.safe_load(module["examples"])

    converge = document(controller, "module", CONVERGE)
    assert set(converge["doc"]["options"]) > set(module["doc"]["options"])
    assert set(converge["return"]) | set(module["return"]) == set(results[CONVERGE]) - COMMON_RESULTS
    assert yaml.safe_load(converge["examples"])

    role = document(controller, "role", ROLE)["entry_points"]["main"]["options"]
    assert set(role["worker_config"]["options"]) == options


def test_ansible_doc_shows_the_other_plugins(controller):
    modules = controller.run(
        "ansible-doc", "kubejoin.kubeadm.worker_info", "kubejoin.kubeadm.worker_rollback"
    )
    assert "host_facts" in modules.stdout
    assert "restart_required" in modules.stdout
    for name, value in ("status", "settings"), ("sync_node", "in_sync"), ("leave", "needs_admin"):
        assert value in document(controller, "module", f"kubejoin.kubeadm.worker_{name}")["return"]
    assert "join_command" in document(controller, "module", TOKEN)["return"]
    assert "fail" in document(controller, "filter", "kubejoin.kubeadm.render")["doc"]["options"]


def test_the_role_documents_its_defaults(repo):
    role = repo / "ansible_module/roles/worker"
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    readme = (role / "README.md").read_text()

    assert {name: spec["default"] for name, spec in specs["options"].items() if "default" in spec} == defaults
    assert [name for name in specs["options"] if f"| `{name}` |" not in readme] == []


def test_the_manual_and_the_readme_have_the_tested_quick_start(repo):
    playbook = (repo / "examples/ansible/quick-start.yml").read_text()
    inventory = (repo / "examples/ansible/inventory.yml").read_text().removeprefix("---\n")
    page = (repo / "docs/ansible.md").read_text()

    assert playbook in page
    assert inventory in page
    assert playbook in (repo / "ansible_module/README.md").read_text()


def test_the_manuals_tasks_render_with_a_nodes_facts(controller, repo, root):
    (block,) = [block for block in manual.blocks(repo / "docs/ansible.md") if "worker_info" in block.text]
    show = {"name": "show", "debug": {"msg": "{{ rendered.files | map(attribute='role') }}"}}
    tasks = {
        "block": [*yaml.safe_load(block.text), show],
        "module_defaults": {"kubejoin.kubeadm.worker_info": {"root": str(root)}},
        "vars": {"worker_config": REQUEST | {"fail_swap_on": False}},
    }

    assert controller.play([tasks]).results["show"]["msg"] == ["join_configuration", "kubelet_drop_in"]


def test_each_module_has_the_shared_attributes(controller):
    supports_diff = {"config", "converge", "rollback"}
    names = supports_diff | {"info", "leave", "status", "sync_node", "token"}
    printed = controller.run("ansible-doc", "--json", *(f"kubejoin.kubeadm.worker_{name}" for name in names))

    for name in names:
        attributes = json.loads(printed.stdout)[f"kubejoin.kubeadm.worker_{name}"]["doc"]["attributes"]
        assert all(attribute["description"] for attribute in attributes.values())
        assert {key: attribute["support"] for key, attribute in attributes.items()} == {
            "check_mode": "full",
            "diff_mode": "full" if name in supports_diff else "none",
            "async": "none",
        }


def test_ansible_lint(newest, ansible_newest, repo, tmp_path):
    project = shutil.copytree(repo / "ansible_module", tmp_path / "project")
    shutil.copytree(repo / "examples/ansible", project / "playbooks/examples")
    # As scripts/package does.
    shutil.copy(repo / "CHANGELOG.md", project)

    done = newest.run("ansible-lint", "--offline", "--strict", cwd=project, env=path_with(ansible_newest))

    assert "0 failure(s), 0 warning(s)" in done.stderr
