"""Turns Ansible's values into the binary's JSON, and its output back into a response."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

_NO_OMIT = object()


def encode(request: Mapping[str, Any], omit: object = _NO_OMIT) -> str:
    """Serialise a request, opening vaulted values and dropping those equal to `omit`."""

    def plain(value: object) -> object:
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items() if item != omit}
        if isinstance(value, (list, tuple)):
            return [plain(item) for item in value if item != omit]
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        # Vaulted values decrypt here, and YAML dates become text again.
        return str(value)

    return json.dumps(plain(request))


def name_host_in_warnings(response: Mapping[str, Any], host: str) -> dict[str, Any]:
    """Start each warning about this machine with its name.

    Ansible prints a warning without its host, and an equal text only once. So one
    about the request, left as it is, prints once for a fleet.
    """
    result = dict(response)
    about_node = result.pop("node_warnings")
    result["warnings"] = [f"{host}: {text}" if text in about_node else text for text in result["warnings"]]
    return result


def decode(output: str) -> dict[str, Any] | None:
    """Find the response among whatever the login shell or sudo printed around it."""
    start = output.find("{")
    while start >= 0:
        try:
            response, _ = json.JSONDecoder().raw_decode(output, start)
        except ValueError:
            response = {}
        if "kubejoin_version" in response:
            return dict(response)
        start = output.find("{", start + 1)
    return None
