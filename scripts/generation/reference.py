"""Writes the reference page of the options."""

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
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"
