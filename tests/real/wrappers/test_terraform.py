"""examples/terraform, with the real Terraform and its provider `external`."""

import shutil

import pytest

from harness import cloud_init
from harness.machine import CACHE, SYSTEM_PATH, need_path
from harness.rig import TOKEN

RELEASE = "1.34.3"


@pytest.fixture
def example(repo, tmp_path):
    return shutil.copytree(repo / "examples/terraform", tmp_path / "example") / "main.tf"


@pytest.fixture
def terraform(example, offline, binary, rig, tmp_path):
    installed = need_path(CACHE / "terraform")
    (tmp_path / "kubejoin").symlink_to(binary)
    env = {
        "PATH": f"{tmp_path}:{SYSTEM_PATH}",
        "HOME": tmp_path,
        "CHECKPOINT_DISABLE": "1",
        "TF_CLI_ARGS": "-no-color",
        "TF_VAR_kubernetes_version": RELEASE,
        "TF_VAR_join_command": cloud_init.join_command(rig),
    }

    def run(*arguments, check=True):
        return offline([installed / "bin/terraform", *arguments], env=env, cwd=example.parent, check=check)

    run("init", f"-plugin-dir={installed}/plugins")
    return run


def ask_for(example, line):
    example.write_text(example.read_text().replace("  query = {\n", f"  query = {{\n{line}\n"))


def shown(done):
    """Terraform wraps its messages."""
    return " ".join((done.stdout + done.stderr).split())


def test_the_user_data_joins_a_node(terraform, rig):
    terraform("fmt", "-check")
    applied = shown(terraform("apply", "-auto-approve"))
    assert TOKEN not in applied
    assert "Warning" not in applied
    files = cloud_init.first_boot(terraform("output", "-raw", "user_data").stdout)
    script = """
        sh /opt/first-boot
        rig-snapshot joined
        grep -rlF "$TOKEN" /etc/kubernetes >with-token || :
    """
    run = rig.run(RELEASE, script, files=files, env={"TOKEN": TOKEN})
    assert run.snapshot("joined").configz["maxPods"] == 60
    assert run.snapshot("joined").node["metadata"]["labels"]["example.com/pool"] == "blue"
    assert run.text("with-token") == ""


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("feature_gates = jsonencode({ NoSuchGate = true })", "NoSuchGate"),
        ('configure_runtime = true\npause_image = "example.com/pause:3.10"', "error[files-not-enough]"),
    ],
)
def test_a_refusal_fails_the_plan_and_says_why(terraform, example, line, reason):
    ask_for(example, line)
    planned = terraform("plan", check=False)
    assert planned.returncode == 1
    assert reason in shown(planned).partition("Error Message:")[2]
    assert TOKEN not in shown(planned)


def test_a_warning_shows_in_the_plan(terraform, example):
    ask_for(example, 'pause_image = "example.com/pause:3.10"\nallow = "files-not-enough"')
    planned = shown(terraform("plan"))
    assert "warning[files-not-enough]" in planned
    assert TOKEN not in planned
