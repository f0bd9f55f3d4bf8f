"""Writes the flags as parameters of the Puppet class and tasks, and into the module's reference page."""

import json
from typing import Any

from . import regions
from .flags import Flag, Flags


def manifest(current: str, flags: list[Flag]) -> str:
    """A marker would show in the documentation of a parameter, so its neighbours are the landmarks."""
    width = max(len(flag.name) for flag in flags) + len("''")
    docs = [f"# @param {flag.name} {flag.as_parameter()}\n" for flag in flags]
    parameters = [f"  {_class_type(flag)} ${flag.name} = {_class_default(flag)},\n" for flag in flags]
    values = [f"    {flag.name!r:{width}} => ${flag.name},\n" for flag in flags]

    text = regions.between(
        current, regions.line(current, "# @param ensure "), "# @param check_at_compile ", docs
    )
    text = regions.between(text, "$ensure = 'present',\n", "  Boolean $check_at_compile ", parameters)
    return regions.between(text, "  $flags = {\n", "  }", values)


def negated_switches(current: str, flags: Flags) -> str:
    def names(rows: list[Flag]) -> str:
        return " ".join(flag.name for flag in rows if flag.default is True)

    lines = [
        f"        'converge' => %w[{names(flags.converge)}],\n",
        f"        'leave' => %w[{names(flags.leave)}]\n",
    ]
    return regions.between(current, "ON_BY_DEFAULT = {\n", "      }", lines)


def task_metadata(current: str, flags: list[Flag]) -> str:
    metadata: dict[str, Any] = json.loads(current)
    parameters = {flag.name: {"description": _in_task(flag), "type": _task_type(flag)} for flag in flags}
    metadata["parameters"] = {"request": metadata["parameters"]["request"]} | parameters
    return json.dumps(metadata, indent=2) + "\n"


def reference(current: str, flags: Flags) -> str:
    """Write what `puppet strings` would, so that this script needs no Puppet. A test compares the two."""
    of_class = flags.of("class").converge
    links = [f"* [`{flag.name}`](#{flag.name})\n" for flag in of_class]
    text = regions.between(current, "* [`ensure`](#ensure)\n", "* [`check_at_compile`]", links)
    text = regions.between(
        text,
        "Default value: `'present'`\n\n",
        '##### <a name="check_at_compile">',
        map(_class_entry, of_class),
    )
    of_tasks = flags.of("task")
    for name, rows in ("converge", of_tasks.converge), ("leave", of_tasks.leave):
        # The parameter `request` comes first, and is kept.
        start = text.index(f'### <a name="{name}"></a>`{name}`\n', text.index("\n## Tasks\n"))
        request = "".join(text[text.index("##### `request`", start) :].splitlines(keepends=True)[:6])
        text = text[:start] + regions.between(text[start:], request, "### <a name=", map(_task_entry, rows))
    return text


def _class_entry(flag: Flag) -> str:
    default = _class_default(flag)
    quotes = "`" if default.isdigit() else "``"
    return (
        f'##### <a name="{flag.name}"></a>`{flag.name}`\n\nData type: `{_class_type(flag)}`\n\n'
        f"{flag.as_parameter()}\n\nDefault value: {quotes}{default}{quotes}\n\n"
    )


def _task_entry(flag: Flag) -> str:
    return f"##### `{flag.name}`\n\nData type: `{_task_type(flag)}`\n\n{_in_task(flag)}\n\n"


def _in_task(flag: Flag) -> str:
    """A task's parameter has no default of its own to show."""
    if flag.kind == "seconds" and flag.default is not None:
        return f"{flag.as_parameter()} By default {flag.default}."
    return flag.as_parameter()


def _type(flag: Flag) -> str:
    return {"boolean": "Boolean", "seconds": f"Integer[{flag.minimum}]", "path": "String[1]"}[flag.kind]


def _task_type(flag: Flag) -> str:
    return f"Optional[{_type(flag)}]"


def _class_type(flag: Flag) -> str:
    return _task_type(flag) if flag.default is None else _type(flag)


def _class_default(flag: Flag) -> str:
    return flag.default_text() or "undef"
