"""Reads the flags of `converge` and `leave` from `kubejoin schema`."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Flag:
    name: str
    long: str
    role_name: str
    kind: str
    default: bool | int | None
    minimum: int
    description: str
    not_in: list[str]

    def default_text(self) -> str | None:
        return None if self.default is None else json.dumps(self.default)

    def as_parameter(self) -> str:
        """Describe it for a wrapper, where a switch takes true or false."""
        if self.kind != "boolean":
            return self.description
        return f"If {json.dumps(not self.default)}, {self.description[0].lower()}{self.description[1:]}"


@dataclass(frozen=True)
class Flags:
    converge: list[Flag]
    leave: list[Flag]

    def of(self, interface: str) -> "Flags":
        """Keep those that the command-line, role, class or task has."""
        return Flags(
            converge=[flag for flag in self.converge if interface not in flag.not_in],
            leave=[flag for flag in self.leave if interface not in flag.not_in],
        )


def flags_in(schema: dict[str, Any]) -> Flags:
    declared = schema["x-flags"]
    return Flags(
        converge=[Flag(**row) for row in declared["converge"]],
        leave=[Flag(**row) for row in declared["leave"]],
    )
