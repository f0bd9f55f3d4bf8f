"""Writes the options as Ansible documentation and as the role's argument specs."""

import json
import re
import textwrap

from . import regions
from .schema import Option

WIDTH = 100
SPECS_MARKER = "          # scripts/generate writes everything below from `kubejoin schema`.\n"

# Lists and maps have several written forms, which Ansible calls raw.
TYPES = {
    "string": "str",
    "text": "str",
    "version": "str",
    "choice": "str",
    "path": "path",
    "boolean": "bool",
    "list": "raw",
    "map": "raw",
}

REQUEST_OPTION = """\
  request:
    description:
      - The request, which is what you want of the node, as one dictionary. Use it for options that are
        kept in a variable. An option given beside it replaces the one in the dictionary.
      - An option that is null or the empty string is left out. Beside the dictionary, that removes the
        one in it.
      - A task with neither this nor any option is refused where it would remove a setting. An empty
        dictionary removes every setting.
    type: dict
"""


def doc_fragment(options: list[Option]) -> str:
    body = "".join(
        entry(option.name, option.description, _documented(option), indent=2) for option in options
    )
    return (
        '"""The request\'s options. scripts/generate writes this file from `kubejoin schema`."""\n\n\n'
        "class ModuleDocFragment:\n"
        '    """Ansible\'s entry point."""\n\n'
        f'    DOCUMENTATION = r"""\noptions:\n{REQUEST_OPTION}{body}"""\n'
    )


def argument_specs(current: str, options: list[Option]) -> str:
    """Keep the role's own variables, and replace the options of worker_config that follow them.

    Ansible checks only the names. Its own type and choice checks would refuse forms
    that the binary takes, and its messages quote the value.
    """
    entries = (
        entry(option.name, _in_words(option), {"type": "raw"} | _secrecy(option), indent=10)
        for option in options
    )
    return regions.below(current, SPECS_MARKER, entries)


def _documented(option: Option) -> dict[str, object]:
    keys: dict[str, object] = {"type": TYPES[option.kind]}
    if option.choices:
        keys["choices"] = option.choices
    if option.default is not None:
        keys["default"] = option.default
    return keys


def _secrecy(option: Option) -> dict[str, object]:
    return {"no_log": True} if option.secret else {}


def _in_words(option: Option) -> str:
    words = [option.description]
    if option.choices:
        words.append(f"One of {', '.join(f'`{choice}`' for choice in option.choices)}.")
    if default := option.default_text():
        words.append(f"The default is `{default}`.")
    return " ".join(words)


def entry(name: str, description: str, keys: dict[str, object], indent: int) -> str:
    marked_up = re.sub(r"`([^`]+)`", r"C(\1)", description)
    folded = textwrap.wrap(marked_up, WIDTH - indent - 4, break_long_words=False, break_on_hyphens=False)
    lines = [
        f"{name}:",
        "  description: >-",
        *(f"    {line}" for line in folded),
        *(f"  {key}: {value if key == 'type' else json.dumps(value)}" for key, value in keys.items()),
    ]
    return "".join(f"{' ' * indent}{line}\n" for line in lines)
