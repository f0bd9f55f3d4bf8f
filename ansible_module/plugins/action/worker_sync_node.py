"""Runs `kubejoin sync-node` on the target."""

from __future__ import annotations

from ..plugin_utils.action import BinaryAction


class ActionModule(BinaryAction):
    """The module worker_sync_node."""

    COMMAND = "sync_node"
