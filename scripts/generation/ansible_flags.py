"""Writes the flags as the modules' documentation and as the role's variables."""

from . import regions
from .ansible_options import entry
from .flags import Flag, Flags

MARKER = "# scripts/generate writes the flags below from `kubejoin schema`.\n"
TYPES = {"boolean": "bool", "seconds": "int", "path": "path"}
FILTERS = {"boolean": "bool", "seconds": "int", "path": "string"}


def doc_fragment(flags: Flags) -> str:
    def options(rows: list[Flag]) -> str:
        return 'r"""\noptions:\n' + "".join(_entry(flag.name, flag, indent=2) for flag in rows) + '"""\n'

    return (
        '"""The flags of the commands. scripts/generate writes this file from `kubejoin schema`."""\n\n\n'
        "class ModuleDocFragment:\n"
        '    """Ansible\'s entry point."""\n\n'
        f"    CONVERGE = {options(flags.converge)}\n"
        f"    LEAVE = {options(flags.leave)}"
    )


def defaults(current: str, flags: Flags) -> str:
    lines = [
        f"{name}: {flag.default_text()}\n" for name, flag in _variables(flags).items() if flag.default_text()
    ]
    return regions.below(current, MARKER, lines)


def argument_specs(current: str, flags: Flags) -> str:
    entries = [_entry(name, flag, indent=6) for name, flag in _variables(flags).items()]
    return regions.between(current, MARKER, "      worker_config:\n", entries)


def task(current: str, flags: list[Flag]) -> str:
    def argument(flag: Flag) -> str:
        conversion = FILTERS[flag.kind] if flag.default_text() else "default(omit)"
        return f'    {flag.name}: "{{{{ {_variable(flag)} | {conversion} }}}}"\n'

    return regions.between(current, MARKER, "  register: ", map(argument, flags))


def readme(current: str, flags: Flags) -> str:
    def row(name: str, flag: Flag) -> list[str]:
        default = flag.default_text()
        return [f"`{name}`", f"`{default}`" if default else "none", flag.as_parameter()]

    rows = [row(name, flag) for name, flag in _variables(flags).items()]
    return regions.table(current, ["Variable", "Default", "Meaning"], rows)


def _variable(flag: Flag) -> str:
    return f"worker_{flag.role_name}"


def _variables(flags: Flags) -> dict[str, Flag]:
    return {_variable(flag): flag for flag in flags.converge + flags.leave}


def _entry(name: str, flag: Flag, indent: int) -> str:
    keys: dict[str, object] = {"type": TYPES[flag.kind]}
    if flag.default is not None:
        keys["default"] = flag.default
    return entry(name, flag.as_parameter(), keys, indent)
