"""The modules and the filter under both Ansible versions."""

import json
import subprocess
import textwrap

import pytest
from ansible_support import CONVERGE, EXAMPLES, MODULE, REQUEST, ROLE, SECRET, tree


def render(binary, request):
    done = subprocess.run([binary, "render"], input=json.dumps(request), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)


def assert_holds(root, response):
    written = tree(root)
    assert response["files"]
    for file in response["files"]:
        assert written[file["path"]] == file["content"]
        assert (root / file["path"].lstrip("/")).stat().st_mode & 0o777 == int(file["mode"], 8)


def configure(name, root, **options):
    return {"name": name, MODULE: REQUEST | {"root": str(root)} | options}


def test_module_and_filter_give_the_bytes_of_json(controller, binary, repo, tmp_path):
    # A folder tells no version, and the filter can prepare neither a runtime nor a host.
    off_node = {"kubernetes_version": "1.34.3", "configure_runtime": False, "configure_host": False}
    off_node["allow"] = ["files-not-enough:pause_image"]
    requests = {
        name: json.loads((repo / f"examples/json/{name}.json").read_text()) | off_node for name in EXAMPLES
    }
    tasks = []
    for name, request in requests.items():
        (tmp_path / name).mkdir()
        rendered = {"msg": "{{ request | kubejoin.kubeadm.render }}"}
        tasks.append({"name": name, MODULE: request | {"root": str(tmp_path / name)}})
        tasks.append({"name": f"render {name}", "debug": rendered, "vars": {"request": request}})

    results = controller.play(tasks).results

    for name, request in requests.items():
        response = render(binary, request)
        assert_holds(tmp_path / name, response)
        assert results[f"render {name}"]["msg"] == response


def test_check_writes_nothing_and_a_second_run_changes_nothing(controller, root):
    tasks = [configure("write", root, fail_swap_on=False)]

    assert controller.play(tasks, "--check").changed == 1
    assert not list(root.iterdir())
    assert controller.play(tasks).changed == 1
    assert controller.play(tasks).changed == 0


def test_no_password_of_a_registry_or_a_proxy_shows(controller, root):
    options = {
        "container_runtime": "containerd",
        "configure_runtime": True,
        "registry_auth": {"a.example": {"username": "me", "password": "{{ password }}"}},
        "runtime_proxy": {"https": "http://me:{{ password }}@proxy.example"},
    }
    (root.parent / "password.json").write_text(json.dumps({"password": "hunter2"}))

    play = controller.play([configure("write", root, **options)], "-e", "@password.json", "-vvv", "--diff")

    assert "hunter2" in tree(root)["/etc/containerd/config.toml"]
    assert "proxy.example" in play.output
    assert "hunter2" not in play.output


def test_no_token_shows_in_results_or_on_either_side_of_a_diff(controller, root):
    other = "0ther0ther0ther0"
    tasks = [
        configure("first", root),
        configure("second", root, token=f"uvwxyz.{other}", node_name="renamed"),
        configure("refused", root, token=f"abcdef.{SECRET}x") | {"ignore_errors": True},
    ]
    # Ansible 2.19 quotes the playbook around a failed task, so the tokens come from variables.
    variables = {task["name"]: task[MODULE]["token"] for task in tasks}
    for task in tasks:
        task[MODULE]["token"] = "{{ " + task["name"] + " }}"
    (root.parent / "tokens.json").write_text(json.dumps(variables))

    play = controller.play(tasks, "-e", "@tokens.json", "-vvv", "--diff")

    assert "+++ after" in play.output
    assert "renamed" in play.output
    assert play.results["refused"]["failed"]
    assert other in tree(root)["/etc/kubernetes/config.yaml"]
    assert SECRET not in play.output
    assert other not in play.output


def test_vault_omit_loops_no_log_and_templated_values(controller, binary, root, tmp_path):
    (tmp_path / "password").write_text("password")
    vault = ["--vault-password-file", "password"]
    vaulted = controller.run("ansible-vault", "encrypt_string", *vault, REQUEST["token"]).stdout
    tasks = f"""
- vars:
    request: &request
      kubernetes_version: 1.34.3
      controller_address: {REQUEST["controller_address"]}
      discovery_token_hash: {REQUEST["discovery_token_hash"]}
      token: {textwrap.indent(vaulted, " " * 6).strip()}
      node_name: "{{{{ omit }}}}"
      fail_swap_on: "{{{{ 1 > 2 }}}}"
      node_extra_taints: ["a=b:NoSchedule", "{{{{ omit }}}}"]
      node_labels:
        since: "2024-01-02"
      kubelet_extra_config:
        maxPods: "{{{{ 50 + 7 }}}}"
        podsPerCore: "{{{{ omit }}}}"
  block:
    - name: inline
      {MODULE}:
        <<: *request
        node_labels:
          since: 2024-01-02
        root: {root}
      no_log: true
    - name: loop
      {MODULE}:
        request: "{{{{ request }}}}"
        fail_swap_on: "{{{{ item }}}}"
        root: {root}
      check_mode: true
      loop: [false, true]
    - name: filter
      assert:
        that: (request | kubejoin.kubeadm.render).files == expected.files
"""
    plain = {
        "fail_swap_on": False,
        "node_extra_taints": ["a=b:NoSchedule"],
        "node_labels": {"since": "2024-01-02"},
        "kubelet_extra_config": {"maxPods": 57},
    }
    expected = render(binary, REQUEST | plain)
    (tmp_path / "expected.json").write_text(json.dumps({"expected": expected}))

    play = controller.play(tasks, *vault, "-e", "@expected.json", "-vvv")

    assert_holds(root, expected)
    assert "censored" in play.results["inline"]
    assert [result["changed"] for result in play.results["loop"]["results"]] == [False, True]
    assert SECRET not in play.output


@pytest.mark.full
def test_an_unquoted_date_in_a_variable_works_or_is_explained(controller, root):
    tasks = f"""
- name: dated
  {MODULE}:
    request: "{{{{ request }}}}"
    root: {root}
  vars:
    request:
      <<: {json.dumps(REQUEST)}
      node_labels:
        since: 2024-01-02
  ignore_errors: true
"""
    result = controller.play(tasks).results["dated"]

    if "core 2.14" in controller.run("ansible", "--version").stdout:
        assert "quote the date" in result["msg"]
    else:
        assert "since=2024-01-02" in tree(root)["/etc/kubernetes/config.yaml"]


def test_refusals_fail_and_warnings_show(controller, root):
    misspelt = {"kubelet_extra_config": {"maxPod": 5}}

    def rendering(name, expression):
        task = {"name": name, "debug": {"msg": "{{ " + expression + " }}"}}
        return task | {"vars": {"request": REQUEST | misspelt}, "ignore_errors": True}

    play = controller.play(
        [
            configure("module", root, **misspelt) | {"ignore_errors": True},
            configure("not a dictionary", root, request="text") | {"ignore_errors": True},
            configure("warning", root, node_name="UPPER") | {"check_mode": True},
            rendering("filter", "request | kubejoin.kubeadm.render"),
            rendering("lenient", "(request | kubejoin.kubeadm.render(fail=false)).ok"),
            rendering("undefined", "nowhere | kubejoin.kubeadm.render"),
        ]
    )

    results = play.results
    for name in ("module", "filter"):
        assert results[name]["failed"]
        assert "maxPods" in results[name]["msg"]
    assert "request must be a dictionary" in results["not a dictionary"]["msg"]
    assert results["lenient"]["msg"] is False
    assert "'nowhere' is undefined" in results["undefined"]["msg"]
    assert any("[WARNING]" in line and "node_name" in line for line in play.output.splitlines())
    assert not tree(root)


def test_a_warning_about_the_request_prints_once_and_one_about_a_machine_for_each(controller, root):
    mismatch = {
        "host_facts": {"runtime_cgroup_driver": "cgroupfs"},
        "cgroup_driver": "systemd",
        "allow": ["cgroup-driver-mismatch"],
    }
    arguments = REQUEST | {"root": str(root), "node_name": "UPPER"} | mismatch
    task = {"name": "task", CONVERGE: arguments, "check_mode": True}

    play = controller.play([task, task | {"delegate_to": "third"}], hosts="first,second")

    assert sorted(text.split(": ")[0] for text in play.warnings) == ["first", "node_name", "second", "third"]
    assert "node_warnings" not in play.results["task"]


def test_text_from_the_node_is_never_templated(controller, root):
    tasks = f"""
- {MODULE}:
    request: {json.dumps(REQUEST)}
    root: {root}
    kubelet_extra_config:
      providerID: !unsafe "{{{{ 6 * 7 }}}}"
    allow: [unexpanded-variable]
  register: result
  ignore_errors: true
- name: show
  debug:
    msg: "{{{{ result }}}}"
"""
    assert "6 * 7" in json.dumps(controller.play(tasks).results["show"])


def test_argument_validation_shows_no_secret(controller, tmp_path):
    token = REQUEST["token"]
    requests = [
        {"token": [token], "join_command": {"line": token}, "unknown_option": token},
        f"kubeadm join 192.0.2.1:6443 --token {token}",
        [token],
    ]
    (tmp_path / "requests.json").write_text(json.dumps({"requests": requests}))
    tasks = [
        {
            "block": [
                {"include_role": {"name": ROLE}, "vars": {"worker_config": f"{{{{ requests[{n}] }}}}"}}
            ],
            "rescue": [{"name": str(n), "debug": {"msg": "{{ ansible_failed_result.msg }}"}}],
        }
        for n in range(len(requests))
    ]

    play = controller.play(tasks, "-e", "@requests.json", "-vvv")

    assert "unknown_option" in play.results["0"]["msg"]
    assert all("worker_config" in play.results[name]["msg"] for name in "012")
    assert SECRET not in play.output


def test_a_task_with_no_request_removes_nothing(controller, root):
    here = {"root": str(root)}
    tasks = [
        {MODULE: REQUEST | here | {"kubelet_extra_config": {"maxPods": 57}}},
        {"name": "absent", MODULE: here, "ignore_errors": True},
        {"name": "null", CONVERGE: here | {"request": None, "restart": False}, "ignore_errors": True},
        {"name": "empty", MODULE: here | {"request": {}}, "ignore_errors": True, "check_mode": True},
    ]

    results = controller.play(tasks).results

    assert "would remove maxPods" in results["absent"]["msg"]
    assert "would remove maxPods" in results["null"]["msg"]
    assert "settings-removed" not in str(results["empty"])
    assert "maxPods: 57" in "".join(tree(root).values())
