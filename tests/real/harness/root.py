"""Runs `kubejoin apply` on a folder that stands in for a node."""

import json
from pathlib import Path

from harness.machine import run_offline


def apply(binary: Path, root: Path, *flags: str, **options: object) -> dict:
    request = {"kubernetes_version": "1.34", "discovery_file": "https://cluster.example/config"} | options
    command = [binary, "apply", "--root", root, "--output", "json", *flags]
    return json.loads(run_offline(command, input=json.dumps(request), check=False).stdout)
