"""The manual's examples that need no node print what they show, and its links lead somewhere."""

import os
import re
import shutil
import subprocess

import pytest

from harness import manual
from harness.machine import CACHE, REPO, SYSTEM_PATH, need_programs
from harness.manual import ANYWHERE, PAGES, README, WALK, Command, File

OTHER_PAGES = [
    REPO / name
    for name in (
        "CONTRIBUTING.md",
        "examples/README.md",
        "tests/real/README.md",
        "tests/simulation/README.md",
    )
]
INSTALL = "cargo install --locked --path ."
# CI itself runs the second.
BUILD_COMMANDS = [INSTALL, "scripts/test"]


def runs_anywhere(step):
    return isinstance(step, Command) and step.prompt == ANYWHERE


def page_id(page):
    return str(page.relative_to(REPO))


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(runs_anywhere, manual.steps(page)))], ids=page_id
)
def test_the_examples_print_what_they_show(binary, tmp_path, page):
    need_programs("jq")
    shutil.copytree(REPO / "examples", tmp_path / "examples")
    (tmp_path / "kubejoin").symlink_to(binary)
    options = {"cwd": tmp_path, "env": {"PATH": f"{tmp_path}:{SYSTEM_PATH}"}, "stdin": subprocess.DEVNULL}
    for step in manual.steps(page):
        if isinstance(step, File):
            (tmp_path / step.name).write_text(step.text)
        elif runs_anywhere(step):
            done = subprocess.run(step.line, shell=True, stdout=subprocess.PIPE, text=True, **options)
            manual.assert_shows(step.shown, done.stdout)


@pytest.mark.parametrize("page", OTHER_PAGES + PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES) - {README} <= {REPO / path for path, _ in links(README)}


@pytest.mark.parametrize("page", [README, WALK], ids=page_id)
def test_no_example_for_a_newcomer_goes_untested(page):
    for block in manual.blocks(page):
        lines = [line.partition("#")[0].strip() for line in block.text.splitlines()]
        # test_install.py runs the blocks that fetch kubejoin.
        assert manual.steps_in(block) or lines == BUILD_COMMANDS or "REPOSITORY" in block.text, block.text


@pytest.mark.full
def test_the_readmes_install_command_gives_a_working_binary(tmp_path):
    # The target folder keeps the built dependencies for the next run.
    folders = {"CARGO_INSTALL_ROOT": str(tmp_path), "CARGO_TARGET_DIR": str(CACHE / "target-install")}
    subprocess.run(INSTALL, shell=True, cwd=REPO, env=os.environ | folders, check=True)
    render = [tmp_path / "bin/kubejoin", "render", "--kubernetes-version", "1.34"]
    rendered = subprocess.check_output([*render, REPO / "examples/json/swap.json"])
    assert b"failSwapOn: false" in rendered
