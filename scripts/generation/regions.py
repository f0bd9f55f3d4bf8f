"""Replaces the generated part of a file that is otherwise written by hand."""

from collections.abc import Iterable
from itertools import takewhile

TABLE_MARKER = "<!-- scripts/generate writes the next table from `kubejoin schema`. -->\n\n"


def between(text: str, after: str, before: str, new: Iterable[str]) -> str:
    """Replace what stands between the first `after` and the next `before`."""
    head, rest = _split(text, after)
    _, tail = _split(rest, before)
    return head + after + "".join(new) + before + tail


def below(text: str, after: str, new: Iterable[str]) -> str:
    """Replace all that follows the first `after`."""
    head, _ = _split(text, after)
    return head + after + "".join(new)


def line(text: str, start: str) -> str:
    """Give the line that begins with `start`, whatever the rest of it says."""
    _, rest = _split(text, start)
    return start + rest.splitlines(keepends=True)[0]


def table(page: str, titles: list[str], rows: Iterable[list[str]]) -> str:
    """Replace the Markdown table that follows the marker."""
    _, rest = _split(page, TABLE_MARKER)
    old = "".join(takewhile(lambda line: line.startswith("|"), rest.splitlines(keepends=True)))
    new = [table_row(titles), "|---" * len(titles) + "|\n", *map(table_row, rows)]
    return below(page, TABLE_MARKER, [*new, rest.removeprefix(old)])


def table_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def _split(text: str, landmark: str) -> tuple[str, str]:
    head, found, tail = text.partition(landmark)
    if not found:
        raise LookupError(f"has lost the text {landmark!r}")
    return head, tail
