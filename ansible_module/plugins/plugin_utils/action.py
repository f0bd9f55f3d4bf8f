"""Runs the binary as an Ansible module, with only a POSIX shell on the target."""

from __future__ import annotations

import re
from collections.abc import Mapping
from shlex import quote
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from . import binary, protocol

PROBE = 'echo "kubejoin-probe:$(uname -m):$(command -v kubejoin)"'
PROBE_ANSWER = re.compile(r"kubejoin-probe:(\w+):([^\r\n]*)")
WRONG_VERSION_STATUS = 90


class BinaryAction(ActionBase):
    """Sends the binary and its arguments file to the target and returns the response.

    Ansible's own module runner takes a name from a collection, never a path, so it
    could not run KUBEJOIN_BIN or a binary on PATH.
    """

    TRANSFERS_FILES = True
    COMMAND: ClassVar[str | None] = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Run the task."""
        result = super().run(tmp, task_vars)
        try:
            response = self._run_binary(self._module_input())
        except binary.BinaryError as error:
            return {**result, "failed": True, "msg": error.message}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        # Ansible prints a warning without its host, and an equal text only once.
        host = self._task.delegate_to or (task_vars or {})["inventory_hostname"]
        warnings = [f"{host}: {warning}" for warning in response.get("warnings", [])]
        return {**result, **response, "warnings": warnings}

    def arguments(self) -> Mapping[str, Any]:
        """Give the arguments that the binary is to read."""
        return dict(self._task.args)

    def _module_input(self) -> str:
        controls = {
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_ansible_no_log": bool(self._task.no_log),
        }
        command = {"_kubejoin_command": self.COMMAND} if self.COMMAND else {}
        return protocol.encode({**self.arguments(), **controls, **command})

    def _run_binary(self, module_input: str) -> dict[str, Any]:
        folder = self._connection._shell.tmpdir
        arguments_file = self._connection._shell.join_path(folder, "args")
        origin, program, sent = self._provide_binary(folder)
        self._transfer_data(arguments_file, module_input)
        self._fixup_perms2([folder, arguments_file, *sent])

        # The version is checked first, so that a binary of another release writes nothing.
        outcome = self._low_level_execute_command(
            f"version=$({quote(program)} --version 2>&1 </dev/null); case $version in "
            f"{quote(binary.version_prefix())}*) ;; "
            f'*) echo "$version"; exit {WRONG_VERSION_STATUS};; esac; '
            f"{self._compute_environment_string()} {quote(program)} {quote(arguments_file)}"
        )
        if outcome["rc"] == WRONG_VERSION_STATUS:
            raise binary.wrong_version(origin, outcome["stdout"])
        response = protocol.decode(outcome["stdout"])
        if response is None:
            raise AnsibleActionFail(f"kubejoin gave no response: {_describe(outcome)}")
        return response

    def _provide_binary(self, folder: str) -> tuple[str, str, list[str]]:
        """Give the binary's origin, its path on the target, and the files sent for it."""
        outcome = self._low_level_execute_command(PROBE)
        answer = PROBE_ANSWER.search(outcome["stdout"])
        if answer is None:
            raise AnsibleActionFail(f"Could not run `uname -m` on the target: {_describe(outcome)}")
        architecture, installed = answer.groups()

        if local := binary.find_on_controller(architecture):
            remote = self._connection._shell.join_path(folder, "kubejoin")
            self._transfer_file(str(local), remote)
            return str(local), remote, [remote]
        if installed:
            return f"{installed} on the target", installed, []
        raise binary.missing(architecture, "the PATH of the controller or the target")


class RequestAction(BinaryAction):
    """A command that takes a request, as task arguments or as one dictionary."""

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


def _describe(outcome: Mapping[str, Any]) -> str:
    output = f"{outcome['stdout']}{outcome['stderr']}".strip()
    return f"exit status {outcome['rc']}, output {output!r}"
