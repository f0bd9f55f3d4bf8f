"""Writes the manual's page of the options, and its table of the flags."""

from . import regions
from .flags import Flag
from .schema import Option

HEAD = """\
<!-- scripts/generate writes this page from `kubejoin schema`. -->

# Options

```yaml
node_labels: {example.com/pool: blue}
kubelet_extra_config: {maxPods: 60}
```

A [request](terms.md) is one JSON or YAML object of these options. The command line, the
[Ansible](ansible.md) module and role, and the [Puppet](puppet.md) functions and class all take them.
Null and the empty string mean "not given".
Inside a map, null removes the key and the empty string is a value.
`kubejoin explain NAME` describes one option.

| Option | Value | Default | Meaning |
|---|---|---|---|
"""


def page(options: list[Option]) -> str:
    return HEAD + "".join(map(_row, options))


def _row(option: Option) -> str:
    value = ", ".join(f"`{choice}`" for choice in option.choices) or option.kind
    default = option.default_text()
    cells = [
        f"`{option.name}`",
        f"{value}, secret" if option.secret else value,
        f"`{default}`" if default else "",
        option.description,
    ]
    return regions.table_row(cells)


def flag_table(current: str, flags: list[Flag]) -> str:
    return regions.table(current, ["Flag", "Meaning"], map(_flag_cells, flags))


def _flag_cells(flag: Flag) -> list[str]:
    value = {"boolean": "", "seconds": " SECONDS", "path": " FILE"}[flag.kind]
    has_default = flag.kind == "seconds" and flag.default is not None
    return [
        f"`--{flag.long}{value}`",
        flag.description + (f" Default: {flag.default}" if has_default else ""),
    ]
