"""The Puppet function against ERB."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from generation.schema import REPO

from .requests import rendered, request

PUPPET_CALLS = 500


def measure(binary: Path, scratch: Path, other: Path | None) -> None:
    for number, module in enumerate([REPO / "puppet_function", *filter(None, [other])]):
        _measure(binary, module, scratch / str(number))


def _measure(binary: Path, module: Path, scratch: Path) -> None:
    shutil.copytree(module, scratch / "modules/kubejoin")
    (scratch / "join.erb").write_text(rendered(binary)[0].replace('"worker"', "<%= @name %>"))
    options = json.dumps(request()).replace('": ', '" => ')
    calls = [f"kubejoin::render({options})", f"template('{scratch}/join.erb')"]
    manifest = [
        f"with(Timestamp()) |$began| {{ Integer[1, {PUPPET_CALLS}].each |$name| {{ $result = {call} }}\n"
        'notice("took ${Float(Timestamp() - $began)}") }\n'
        for call in calls
    ]
    (scratch / "site.pp").write_text("".join(manifest))
    folders = [f"--{name}={scratch}/{name}" for name in ("confdir", "vardir", "ssldir")]
    command = ["puppet", "apply", *folders, f"--modulepath={scratch}/modules", f"{scratch}/site.pp"]
    log = subprocess.check_output(command, env=os.environ | {"KUBEJOIN_BIN": str(binary)}, text=True)
    ours, erb = (float(seconds) / PUPPET_CALLS * 1e3 for seconds in re.findall(r"took ([\d.]+)", log))
    print(f"{module}: {ours:.1f} ms for each call, against {erb:.2f} ms for an ERB template")
