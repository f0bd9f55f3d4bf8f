"""Writes the manual's page of the options."""

from . import regions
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
