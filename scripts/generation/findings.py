"""Writes the reference page of the finding codes."""

from typing import Any

HEAD = """\
<!-- scripts/generate writes this page from `kubejoin schema`. -->

# Findings

```yaml
# Write this field although kubejoin does not know it, and refuse on any other warning.
allow: [unknown-field:myField]
strict: true
```

A *finding* is what kubejoin has to say about a [request](terms.md). It is one of three kinds:

- An **error** means that the kubelet or the join would stop, or a setting would be lost. Nothing is written.
- A **warning** means that the request works, but perhaps not as you meant.
- A **note** is only information.

Each has a code from the table below. Codes stay the same from release to release, but messages may change.

The option `strict: true` turns warnings into errors. The option `allow` turns an error into a warning, also
under `strict`, and the value is then written as you gave it. So a gap in kubejoin's data need not block you.

| In `allow` | Waives |
|---|---|
| `CODE` | Every finding with that code |
| `CODE:NAME` | That code, for one field, flag, gate or label |
| `NAME` | Only that this field, flag or gate is unknown or removed |

For a release newer than [those that kubejoin knows](releases.md), an unknown name is only a warning.

| Code | Means | Can be allowed |
|---|---|---|
"""


def page(codes: dict[str, Any]) -> str:
    return HEAD + "".join(
        f"| `{code}` | {about['description']} | {'yes' if about['allowable'] else 'no'} |\n"
        for code, about in codes.items()
    )
