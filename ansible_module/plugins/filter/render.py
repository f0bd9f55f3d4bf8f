"""Runs `kubejoin render` on the controller."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from ..plugin_utils import controller

DOCUMENTATION = r"""
name: render
short_description: Render a worker's files on the controller
version_added: 0.1.0
author: The kubejoin authors
description:
  - Checks a node's options, and returns the files that they give. It contacts no node and writes nothing.
  - It fails with C(files-not-enough) if the node needs more than those files and the join command, such as a
    flag on a kubelet that has joined, or a setting of the container runtime. It passes if C(host_facts), from
    M(kubejoin.kubeadm.worker_info), show that this is in place, or if C(allow) has that code.
  - The result holds the join file, and so the token. Use C(no_log) where it could be printed.
options:
  _input:
    description:
      - The request, with the options of M(kubejoin.kubeadm.worker_config).
      - It needs C(kubernetes_version) or C(host_facts), since there is no node to ask.
    type: dict
    required: true
  fail:
    description:
      - Whether a refused request, or one that needs more than the files, is an error. It also displays
        the warnings.
      - With C(false) the filter only returns the response. Read its C(ok), C(findings), C(kubelet_flags) and
        C(runtime_settings) yourself.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Write a worker's files yourself
  ansible.builtin.copy:
    dest: "{{ item.path }}"
    content: "{{ item.content }}"
    mode: "{{ item.mode }}"
  loop: "{{ (worker_config | kubejoin.kubeadm.render).files }}"
  no_log: true
"""

RETURN = r"""
_value:
  description: >-
    The response, with C(ok), C(files), C(directories), C(command), C(kubelet_flags), C(runtime_settings) and
    C(findings).
  type: dict
"""


@pass_context
def render(context: Context, request: object, *, fail: bool = True) -> dict[str, Any]:
    """Give the binary's response to a request."""
    arguments = ["render", "--files-only"] if fail else ["render"]
    return controller.answer(context, request, arguments, fail=fail)


class FilterModule:
    """Ansible's entry point."""

    def filters(self) -> dict[str, Callable[..., Any]]:
        """Name the filters."""
        return {"render": render}
