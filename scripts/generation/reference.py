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

These are the keys of a [request](requests.md). `kubejoin explain NAME` describes one, often in more detail.
"""

# The heading of each group, in the order of the page.
HEADINGS = {
    "credentials": "Credentials",
    "kubelet": "The kubelet",
    "node": "The Node",
    "machine": "The machine",
    "runtime": "The container runtime",
    "checks": "Checks",
    "kubeadm": "kubeadm",
    "paths": "Paths",
}


def page(options: list[Option]) -> str:
    rows: dict[str, list[str]] = {group: [] for group in HEADINGS}
    for option in options:
        if option.group not in rows:
            raise LookupError(f"has no heading for the group {option.group!r}")
        rows[option.group].append(regions.table_row([f"`{option.name}`", _value(option), option.description]))
    text = HEAD
    for group, heading in HEADINGS.items():
        text += f"\n## {heading}\n\n| Option | Value | Meaning |\n|---|---|---|\n" + "".join(rows[group])
    return text


def _value(option: Option) -> str:
    value = ", ".join(f"`{choice}`" for choice in option.choices) or option.kind
    if option.secret:
        value += ", secret"
    if default := option.default_text():
        value += f" (default `{default}`)"
    return value


def flag_table(current: str, flags: list[Flag]) -> str:
    return regions.table(current, ["Flag", "Meaning"], map(_flag_cells, flags))


def _flag_cells(flag: Flag) -> list[str]:
    value = {"boolean": "", "seconds": " SECONDS", "path": " FILE"}[flag.kind]
    has_default = flag.kind == "seconds" and flag.default is not None
    return [
        f"`--{flag.long}{value}`",
        flag.description + (f" Default: {flag.default}" if has_default else ""),
    ]
