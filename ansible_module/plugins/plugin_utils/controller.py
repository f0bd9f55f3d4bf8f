"""Runs the binary on the controller, for the filters."""

from __future__ import annotations

import platform
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from jinja2 import Undefined
from jinja2.runtime import Context

from . import binary, protocol


def answer(context: Context, request: object, arguments: Sequence[str], *, fail: bool) -> dict[str, Any]:
    """Give the response of the command in `arguments`. With `fail`, a refusal is an error."""
    if isinstance(request, Undefined):
        request._fail_with_undefined_error()
    if not isinstance(request, Mapping):
        raise AnsibleFilterError(f"kubejoin.kubeadm.{arguments[0]} takes a dictionary of options.")
    try:
        response = _respond(arguments, protocol.encode(request, omit=context.resolve("omit")))
    except binary.BinaryError as error:
        raise AnsibleFilterError(error.message) from None
    if fail:
        for warning in _findings(response, "warning"):
            Display().warning(warning)
        if not response["ok"]:
            errors = "\n".join(_findings(response, "error"))
            raise AnsibleFilterError(f"kubejoin refused the request:\n{errors}")
    return response


def _respond(arguments: Sequence[str], request: str) -> dict[str, Any]:
    # The packaged binaries are for Linux; another controller needs its own build.
    system, machine = platform.system(), platform.machine()
    architecture = machine if system == "Linux" else f"{system} {machine}"
    program = binary.find_on_controller(architecture) or binary.on_path()
    if program is None:
        raise binary.missing(architecture, "the controller's PATH")

    version = _run(program, ["--version"])
    if not version.startswith(binary.version_prefix()):
        raise binary.wrong_version(program, version)
    response = protocol.decode(_run(program, arguments, request))
    if response is None:
        raise binary.unusable(program, "it gave no response")
    return response


def _run(program: Path, arguments: Sequence[str], stdin: str = "") -> str:
    try:
        return subprocess.run(
            [program, *arguments], input=stdin, capture_output=True, encoding="utf-8", check=False
        ).stdout
    except OSError as error:
        raise binary.unusable(program, str(error.strerror)) from None


def _findings(response: Mapping[str, Any], severity: str) -> list[str]:
    return [
        " ".join(filter(None, [f"[{f['code']}]", f.get("path"), f["message"], f.get("help")]))
        for f in response["findings"]
        if f["severity"] == severity
    ]
