"""Runs `kubejoin apply` on the target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils.action import BinaryAction


class ActionModule(BinaryAction):
    """The module worker_config."""

    def arguments(self) -> Mapping[str, Any]:
        """Lay the task's other arguments over `request`."""
        arguments = dict(super().arguments())
        request = arguments.pop("request", None) or {}
        if not isinstance(request, Mapping):
            raise AnsibleActionFail(
                "request must be a dictionary of options. On ansible-core 2.14, a dictionary "
                "that holds an unquoted date arrives as text: quote the date."
            )
        return {**request, **arguments}
