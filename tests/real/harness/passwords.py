"""Passwords that a test can find again, however they were quoted or encoded."""

import base64
import re

_MARK = "s3cretmark"


def password(ending: str) -> str:
    return _MARK + ending


def _in_base64(offset: int) -> str:
    """The characters that depend on the mark alone, when `offset` bytes come before it."""
    return base64.b64encode(bytes(offset) + _MARK.encode()).decode()[4:12]


ANY_PASSWORD = re.compile("|".join([_MARK, *map(_in_base64, range(3))]))
