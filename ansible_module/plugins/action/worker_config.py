"""Runs `kubejoin apply` on the target."""

from __future__ import annotations

from ..plugin_utils.action import BinaryAction


class ActionModule(BinaryAction):
    """The module worker_config."""

    COMMAND = "apply"
