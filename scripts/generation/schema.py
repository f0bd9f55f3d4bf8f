"""Reads the request's options from `kubejoin schema`."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Option:
    name: str
    group: str
    kind: str
    description: str
    choices: list[str]
    default: object
    secret: bool

    def default_text(self) -> str | None:
        if self.default is None or isinstance(self.default, str):
            return self.default
        return json.dumps(self.default)


def load_schema() -> dict[str, Any]:
    binary = find_binary()
    try:
        return dict(json.loads(subprocess.check_output([binary, "schema"])))
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"cannot read the schema from {binary}: {error}") from None


def options_in(schema: dict[str, Any]) -> list[Option]:
    declarations = {name: schema["properties"][name] for name in schema["x-order"]}
    return [
        Option(
            name=name,
            group=declared["x-group"],
            kind=declared["x-kind"],
            description=" ".join(declared["description"].split()),
            choices=declared.get("x-choices", []),
            default=declared.get("default"),
            secret=declared.get("writeOnly", False),
        )
        for name, declared in declarations.items()
    ]


def find_binary() -> Path:
    if named := os.environ.get("KUBEJOIN_BIN"):
        return Path(named).absolute()
    target = Path(os.environ.get("CARGO_TARGET_DIR") or REPO / "target")
    built = list(target.glob(f"{os.uname().machine}-*/release/kubejoin"))
    if not built:
        raise SystemExit("no binary: run `cargo build --release`, or set KUBEJOIN_BIN")
    return max(built, key=os.path.getmtime)
