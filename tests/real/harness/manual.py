"""Takes the examples out of the manual's pages. ../README.md says how to write one."""

import re
from dataclasses import dataclass

from harness.machine import REPO

README = REPO / "README.md"
WALK = REPO / "docs/getting-started.md"
PAGES = [README, *sorted((REPO / "docs").glob("*.md"))]

ANYWHERE, WORKER, CONTROL_PLANE = "$", "worker#", "control-plane#"
_COMMAND = re.compile(rf"^({re.escape(ANYWHERE)}|{WORKER}|{CONTROL_PLANE}) (.*)\n", re.M)


@dataclass
class Block:
    language: str
    text: str


@dataclass
class File:
    name: str
    text: str


@dataclass
class Command:
    prompt: str
    line: str
    shown: str


def blocks(page):
    return [Block(*found) for found in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)]


def steps_in(block):
    """The file that a block tells the reader to save, or the commands that it tells them to run."""
    if block.language in ("yaml", "puppet") and (name := re.match(r"# ([\w.-]+\.(yaml|pp))\n", block.text)):
        return [File(name[1], block.text)]
    if block.language == "console":
        before, *parts = _COMMAND.split(block.text)
        assert not before, f"a console block must begin with a prompt: {before}"
        return [Command(*parts[index : index + 3]) for index in range(0, len(parts), 3)]
    return []


def steps(page):
    return [step for block in blocks(page) for step in steps_in(block)]


def pattern(shown):
    """Three dots stand for any text."""
    return re.compile(".*".join(re.escape(part.strip()) for part in shown.split("...")), re.S)


def assert_shows(shown, printed):
    assert pattern(shown).fullmatch(printed.strip()), f"The page shows:\n{shown}\nIt printed:\n{printed}"
