"""Runs the binary as an Ansible module, with only a POSIX shell on the target."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from . import binary, cache, protocol
from .search_path import EXTEND_PATH

PROBE = f'echo "kubejoin-probe:$(uname -m):$({EXTEND_PATH}; command -v kubejoin)"'
PROBE_ANSWER = re.compile(r"kubejoin-probe:(\w+):([^\r\n]*)")
WRONG_VERSION_STATUS = 90
NOT_EXECUTABLE_STATUS = 91


class BinaryAction(ActionBase):
    """Runs the binary on the target, sending it unless it is cached there, and returns the response.

    Ansible's own module runner takes a name from a collection, never a path, so it
    could not run KUBEJOIN_BIN or a binary on PATH.
    """

    COMMAND: ClassVar[str]

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Run the task."""
        result = super().run(tmp, task_vars)
        try:
            response = self._run_binary()
        except binary.BinaryError as error:
            return {**result, "failed": True, "msg": error.message}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        host = self._task.delegate_to or (task_vars or {})["inventory_hostname"]
        return {**result, **protocol.name_host_in_warnings(response, host)}

    def arguments(self) -> Mapping[str, Any]:
        """Give the arguments that the binary is to read."""
        return dict(self._task.args)

    def update_cache(self, sent: tuple[Path, str] | None) -> None:
        """Act after a run that succeeded. `sent` is the binary's path here and there, if it was sent."""

    def _module_input(self) -> str:
        controls = {
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_ansible_no_log": bool(self._task.no_log),
            "_kubejoin_command": self.COMMAND,
        }
        return protocol.encode({**self.arguments(), **controls})

    def _run_binary(self) -> dict[str, Any]:
        input_file, stdin = self._provide_input()
        outcome = self._run_cached_or_probe(input_file, stdin)
        response, sent = protocol.decode(outcome["stdout"]), None

        if response is None and (answer := PROBE_ANSWER.search(outcome["stdout"])):
            architecture, installed = answer.groups()
            if local := binary.find_on_controller(architecture):
                program = self._send_binary(local)
                origin, sent = str(local), (local, program)
            elif installed:
                origin, program = f"{installed} on the target", installed
            else:
                raise binary.missing(architecture, "the PATH of the controller or the target")
            outcome = self._run_checked(origin, program, input_file, stdin)
            response = protocol.decode(outcome["stdout"])

        if response is None:
            raise AnsibleActionFail(f"kubejoin gave no response: {_describe(outcome)}")
        if response.get("ok") and not response.get("needs_turn") and self._may_write_cache():
            self.update_cache(sent)
        return response

    def _provide_input(self) -> tuple[str, bytes | None]:
        """Give the file that the binary is to read, and what to send to its standard input."""
        module_input = self._module_input()
        # Without pipelining, sudo or su may need a terminal, which would echo the token.
        if self._is_pipelining_enabled("new"):
            return "-", module_input.encode()
        path = self._temporary_path("args")
        self._transfer_data(path, module_input)
        if self._is_become_unprivileged():
            self._fixup_perms2([self._connection._shell.tmpdir, path])
        return path, None

    def _run_cached_or_probe(self, input_file: str, stdin: bytes | None) -> Mapping[str, Any]:
        """One round trip gives either the response or what is needed to choose a binary."""
        find = cache.find([] if self._is_local() else binary.all_on_controller(), binary.version_prefix())
        run = f'{self._compute_environment_string()} "$cached" {quote(input_file)}'
        # ssh fails if it cannot send all of its input.
        probe = f"cat >/dev/null; {PROBE}" if stdin else PROBE
        command = f'{find}; if [ -n "$cached" ]; then {run}; else {probe}; fi'
        return dict(self._low_level_execute_command(command, in_data=stdin))

    def _send_binary(self, local: Path) -> str:
        remote = self._temporary_path("kubejoin")
        self._transfer_file(str(local), remote)
        self._fixup_perms2([self._connection._shell.tmpdir, remote])
        return remote

    def _run_checked(
        self, origin: str, program: str, input_file: str, stdin: bytes | None
    ) -> Mapping[str, Any]:
        """Check the version first, so that a binary of another release writes nothing."""
        outcome = self._low_level_execute_command(
            f"[ -x {quote(program)} ] || exit {NOT_EXECUTABLE_STATUS}; "
            f"version=$({quote(program)} --version 2>&1 </dev/null); case $version in "
            f"{quote(binary.version_prefix())}*) ;; "
            f'*) echo "$version"; exit {WRONG_VERSION_STATUS};; esac; '
            f"{self._compute_environment_string()} {quote(program)} {quote(input_file)}",
            in_data=stdin,
        )
        if outcome["rc"] == NOT_EXECUTABLE_STATUS:
            raise binary.not_executable(program)
        if outcome["rc"] == WRONG_VERSION_STATUS:
            raise binary.wrong_version(origin, outcome["stdout"])
        return dict(outcome)

    def _temporary_path(self, name: str) -> str:
        shell = self._connection._shell
        return str(shell.join_path(shell.tmpdir or self._make_tmp_path(), name))

    def _is_local(self) -> bool:
        """On the controller itself a cache would save nothing."""
        return bool(self._connection.transport == "local")

    def _may_write_cache(self) -> bool:
        request = self._task.args.get("request")
        has_root = self._task.args.get("root") or (isinstance(request, Mapping) and request.get("root"))
        return not (self._task.check_mode or has_root or self._is_local())


def _describe(outcome: Mapping[str, Any]) -> str:
    output = f"{outcome['stdout']}{outcome['stderr']}".strip()
    return f"exit status {outcome['rc']}, output {output!r}"
