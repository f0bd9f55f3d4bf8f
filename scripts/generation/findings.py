"""Writes the reference page of the finding codes."""

from typing import Any

HEAD = """\
<!-- scripts/generate writes this page from `kubejoin schema`. -->

# Findings

An **error** is for what stops the kubelet or the join, or loses a setting, and nothing is written.
A **warning** is for what works, but perhaps not as meant. A **note** is worth knowing.
Codes are stable; messages are not.

`strict: true` makes warnings errors. `allow` makes errors warnings, also under `strict`, and the value is
then written as given. So a gap in kubejoin's data need never block you.

| In `allow` | Waives |
|---|---|
| `CODE` | Every finding with that code |
| `CODE:NAME` | That code, for one field, flag, gate or label |
| `NAME` | Only that this field, flag or gate is unknown or removed |

For a release newer than the [catalog](releases.md), unknown names only warn.

| Code | Means | Can be allowed |
|---|---|---|
"""


def page(codes: dict[str, Any]) -> str:
    return HEAD + "".join(
        f"| `{code}` | {about['description']} | {'yes' if about['allowable'] else 'no'} |\n"
        for code, about in codes.items()
    )
