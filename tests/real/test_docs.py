"""The manual's `console` examples print what they show, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest

from harness.machine import REPO, SYSTEM_PATH, need_programs

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(command, shown, id=f"{page.name}-{index}")
    for page in PAGES
    for index, (command, shown) in enumerate(
        re.findall(r"```console\n\$ (.*?)\n(.*?)```", page.read_text(), re.S)
    )
]


@pytest.mark.parametrize(("command", "shown"), EXAMPLES)
def test_an_example_prints_what_it_shows(binary, tmp_path, command, shown):
    need_programs("jq")
    shutil.copytree(REPO / "examples", tmp_path / "examples")
    (tmp_path / "kubejoin").symlink_to(binary)
    env = {"PATH": f"{tmp_path}:{SYSTEM_PATH}"}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
    pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
    assert re.fullmatch(pattern, done.stdout.strip(), re.S), done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("example", ["ansible/quick-start.yml", "puppet/quick-start.pp"])
def test_the_readmes_quick_starts_are_the_tested_files(example):
    assert (REPO / "examples" / example).read_text() in (REPO / "README.md").read_text()
