"""Getting started runs as written in the join rig, and the messages that pages quote are real."""

import pytest

from harness import manual
from harness.machine import REPO
from harness.manual import ANYWHERE, WALK, Command
from harness.reader import HOME, MACHINE, RELEASE, comparable, follow, for_rig
from harness.rig import STOCK_RUNTIME

QUOTING_PAGES = ["running.md", "runtime.md", "troubleshooting.md"]


def test_the_walk_ends_with_the_changed_setting(rig, binary):
    files = MACHINE | STOCK_RUNTIME | {f"{HOME}/kubejoin": binary}
    last = follow(rig, manual.steps(WALK), files).snapshot("last")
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
    files = {"/usr/bin/kubejoin": binary}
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
