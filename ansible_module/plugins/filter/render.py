"""Runs `kubejoin render` on the controller."""

from __future__ import annotations

import platform
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from jinja2 import Undefined, pass_context
from jinja2.runtime import Context

from ..plugin_utils import binary, protocol

DOCUMENTATION = r"""
name: render
short_description: Check a worker's request and render its files on the controller
version_added: 0.1.0
author: The kubejoin authors
description:
  - Checks a node's options, and returns the files that they give. It contacts no node and writes nothing.
  - The result holds the join file, and so the token. Use C(no_log) where it could be printed.
options:
  _input:
    description:
      - The request, with the options of M(kubejoin.kubeadm.worker_config).
      - It needs C(kubernetes_version), since there is no node to ask.
    type: dict
    required: true
  fail:
    description:
      - Whether a refused request is an error, and warnings are displayed.
      - With C(false) the filter only returns the response. Read its C(ok) and C(findings) yourself.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Check each worker's request without connecting to it
  ansible.builtin.assert:
    that: (worker_config | kubejoin.kubeadm.render).ok

- name: Show what would stand in the way of an upgrade
  ansible.builtin.debug:
    msg: "{{ (upgraded | kubejoin.kubeadm.render(fail=false)).findings }}"
  vars:
    upgraded: "{{ worker_config | combine({'kubernetes_version': '1.35'}) }}"
"""

RETURN = r"""
_value:
  description: The response, with C(ok), C(files), C(directories), C(command) and C(findings).
  type: dict
"""


@pass_context
def render(context: Context, request: object, *, fail: bool = True) -> dict[str, Any]:
    """Give the binary's response to a request."""
    if isinstance(request, Undefined):
        request._fail_with_undefined_error()
    if not isinstance(request, Mapping):
        raise AnsibleFilterError("kubejoin.kubeadm.render takes a dictionary of options.")
    try:
        response = _respond(protocol.encode(request, omit=context.resolve("omit")))
    except binary.BinaryError as error:
        raise AnsibleFilterError(error.message) from None
    if fail:
        for warning in _findings(response, "warning"):
            Display().warning(warning)
        if not response["ok"]:
            errors = "\n".join(_findings(response, "error"))
            raise AnsibleFilterError(f"kubejoin refused the request:\n{errors}")
    return response


def _respond(request: str) -> dict[str, Any]:
    # The packaged binaries are for Linux; another controller needs its own build.
    system, machine = platform.system(), platform.machine()
    architecture = machine if system == "Linux" else f"{system} {machine}"
    program = binary.find_on_controller(architecture) or binary.on_path()
    if program is None:
        raise binary.missing(architecture, "the controller's PATH")

    version = _run(program, "--version")
    if not version.startswith(binary.version_prefix()):
        raise binary.wrong_version(program, version)
    response = protocol.decode(_run(program, "render", request))
    if response is None:
        raise binary.unusable(program, "it gave no response")
    return response


def _run(program: Path, argument: str, stdin: str = "") -> str:
    try:
        return subprocess.run(
            [program, argument], input=stdin, capture_output=True, encoding="utf-8", check=False
        ).stdout
    except OSError as error:
        raise binary.unusable(program, str(error.strerror)) from None


def _findings(response: Mapping[str, Any], severity: str) -> list[str]:
    return [
        " ".join(filter(None, [f"[{f['code']}]", f.get("path"), f["message"], f.get("help")]))
        for f in response["findings"]
        if f["severity"] == severity
    ]


class FilterModule:
    """Ansible's entry point."""

    def filters(self) -> dict[str, Callable[..., Any]]:
        """Name the filters."""
        return {"render": render}
