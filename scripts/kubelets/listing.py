"""Asks a kubelet for its flags and feature gates."""

import re

from .catalog import Row
from .judge import Kubelet, Trial

SYNTAX = {
    "": "bool",
    "strings": "list",
    "mapStringString": "pairs",
    "mapStringBool": "bool-pairs",
    "int": "int64",
}
STAGES = {"ALPHA": "alpha", "BETA": "beta"}


def flags(kubelet: Kubelet) -> dict[str, Row]:
    """--help hides some flags, and the log at -v=1 gives no types, so both are read."""
    types = dict(re.findall(r"^ +(?:-\w, )?--([\w-]+)(?: (\w+))?", kubelet.run("--help"), re.MULTILINE))
    names = re.findall(r"FLAG: --([\w-]+)=", kubelet.output(Trial({}, ["-v=1"])))
    syntax = {name: SYNTAX.get(types.get(name, "string"), types.get(name, "string")) for name in names}
    return {name: {"syntax": syntax[name]} for name in names}


def gates(kubelet: Kubelet, candidates: set[str]) -> dict[str, Row]:
    """What can be seen of each gate. --help hides the GA and deprecated ones, so those are tried."""
    listed = re.findall(r"(\w+)=true\|false \((ALPHA|BETA) - default=(\w+)\)", kubelet.run("--help"))
    found = {name: {"stage": STAGES[stage], "default": default} for name, stage, default in listed}
    found |= {name: {} for name in candidates - set(found)}
    found = {
        name: ({} if name in ("AllAlpha", "AllBeta") else row) | {"locked": "false"}
        for name, row in found.items()
    }
    for value, other in (("true", "false"), ("false", "true")):
        untried = set(found)
        while True:
            output = kubelet.output(
                Trial({}, ["--feature-gates=" + ",".join(f"{name}={value}" for name in untried)])
            )
            unknown = set(re.findall(r"unrecognized (?:feature gate|key): (\w+)", output))
            locked = set(re.findall(r"cannot set feature gate (\w+) to \w+, feature is locked", output))
            if not (unknown | locked) & untried:
                break
            untried -= unknown | locked
            found = {name: row for name, row in found.items() if name not in unknown}
            for name in locked:
                found[name] |= {"locked": "true", "default": other}
    return found
