"""Runs `kubejoin check` on the controller."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from ..plugin_utils import controller

DOCUMENTATION = r"""
name: check
short_description: Check a worker's request on the controller
version_added: 0.2.0
author: The kubejoin authors
description:
  - Checks a node's options as the role would apply them. It contacts no node and writes nothing.
  - The request may leave out the credentials, and the result holds no token.
options:
  _input:
    description:
      - The request, with the options of M(kubejoin.kubeadm.worker_config).
      - It needs C(kubernetes_version) or C(host_facts), since there is no node to ask.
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
    that: (worker_config | kubejoin.kubeadm.check).ok

- name: Show what would stand in the way of an upgrade
  ansible.builtin.debug:
    msg: "{{ (upgraded | kubejoin.kubeadm.check(fail=false)).findings }}"
  vars:
    upgraded: "{{ worker_config | combine({'kubernetes_version': '1.35'}) }}"
"""

RETURN = r"""
_value:
  description: The response, with C(ok) and C(findings).
  type: dict
"""


@pass_context
def check(context: Context, request: object, *, fail: bool = True) -> dict[str, Any]:
    """Give the binary's findings about a request."""
    return controller.answer(context, request, ["check", "--output", "json"], fail=fail)


class FilterModule:
    """Ansible's entry point."""

    def filters(self) -> dict[str, Callable[..., Any]]:
        """Name the filters."""
        return {"check": check}
