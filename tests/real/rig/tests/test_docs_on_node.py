"""The README and the walk run as written in the join rig, and the messages that pages quote are real."""

import re
import shlex

import pytest

from harness import manual
from harness.machine import REPO
from harness.manual import ANYWHERE, CONTROL_PLANE, README, WALK, Command, File
from harness.rig import ADDRESS, STEADY_NODE, STOCK_RUNTIME, TOKEN

RELEASE = "1.34.3"
SHOWN_ADDRESS, SHOWN_HASH = "192.0.2.1:6443", "sha256:" + "0123456789abcdef" * 4
# The rig's own name server is on loopback, which would add a note to every run.
MACHINE = STEADY_NODE | {"/etc/resolv.conf": "nameserver 192.0.2.53\n"}
QUOTING_PAGES = ["troubleshooting.md", "cluster.md", "converge.md", "status.md"]


def for_rig(rig, text):
    return text.replace(SHOWN_ADDRESS, ADDRESS).replace(SHOWN_HASH, rig.credentials["discovery_token_hash"])


def comparable(text):
    """Without what differs from run to run: a new token, how long a step took, and dates."""
    text = re.sub(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b", TOKEN, text)
    return re.sub(r" \(\d+ s\)$|\d{4}-\d\d-\d\dT[\d:]+Z", "", text, flags=re.M)


def follow(rig, binary, page, files):
    """Do what the page says on a bare worker that has only the binary, and compare each output."""
    script, commands = ["cd /opt/home"], {}
    for index, step in enumerate(manual.steps(page)):
        if isinstance(step, File):
            script.append(f"printf %s {shlex.quote(for_rig(rig, step.text))} >{step.name}")
        elif step.prompt != ANYWHERE:
            admin = "KUBECONFIG=/rig/cp/admin.conf" if step.prompt == CONTROL_PLANE else ""
            line = shlex.quote(for_rig(rig, step.line))
            script.append(
                f"{admin} bash -c {line} &>/rig/out/{index}.txt || echo $? >/rig/out/{index}.status"
            )
            commands[index] = step
    script.append("rig-snapshot last")
    run = rig.run(RELEASE, "\n".join(script), files=files | {"/opt/home/kubejoin": binary})
    for index, step in commands.items():
        manual.assert_shows(comparable(for_rig(rig, step.shown)), comparable(run.text(f"{index}.txt")))
        has_failed = (run.directory / f"{index}.status").exists()
        assert has_failed == ("error[" in step.shown), step.line
    return run.snapshot("last")


def test_the_readme_joins_a_worker(rig, binary):
    assert follow(rig, binary, README, MACHINE | STOCK_RUNTIME).configz["maxPods"] == 60


def test_the_walk_ends_with_the_changed_setting(rig, binary):
    last = follow(rig, binary, WALK, MACHINE | STOCK_RUNTIME)
    assert last.configz["maxPods"] == 80
    assert last.node["metadata"]["labels"]["example.com/pool"] == "blue"


def quotes(page):
    for block in manual.blocks(page):
        if block.language == "text":
            yield block.text
        for step in manual.steps_in(block):
            if isinstance(step, Command) and step.prompt != ANYWHERE:
                yield step.shown


@pytest.fixture(scope="module")
def messages(rig, binary):
    files = {"/usr/bin/kubejoin": binary, "/opt/cluster.sh": REPO / "tests/real/rig/steps/cluster.sh"}
    environment = {name.upper(): value for name, value in rig.credentials.items()}
    script = (REPO / "tests/real/rig/steps/docs_messages.sh").read_text()
    run = rig.run(RELEASE, script, files=MACHINE | files, env=environment, timeout=600)
    return [comparable(path.read_text()) for path in sorted(run.directory.glob("*.shown"))]


@pytest.mark.full
@pytest.mark.parametrize("name", QUOTING_PAGES)
def test_the_quoted_messages_are_real(rig, messages, name):
    quoted = [comparable(for_rig(rig, text)) for text in quotes(REPO / "docs" / name)]
    assert quoted
    unseen = [text for text in quoted if not any(map(manual.pattern(text).search, messages))]
    assert not unseen, "\n".join(["Not printed:", *unseen, "Printed:", *messages])
