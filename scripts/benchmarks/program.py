"""The binary against an empty program and against kubeadm."""

import json
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .requests import request

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float


def once(command: Command, stdin: Path | None) -> Cost:
    streams = [(os.POSIX_SPAWN_OPEN, 0, str(stdin or os.devnull), os.O_RDONLY, 0)]
    streams.append((os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0))
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], tuple(command), {}, file_actions=streams), 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime)


def side_by_side(rounds: int, *runs: tuple[Command, Path | None]) -> list[Cost]:
    """The median of each run. They take turns, so a busy moment slows all alike."""
    samples = zip(*([once(*run) for run in runs] for _ in range(rounds)), strict=True)
    median = statistics.median
    return [Cost(median(c.seconds for c in costs), median(c.cpu_seconds for c in costs)) for costs in samples]


def fleet(path: Path, nodes: int, times: int = 1) -> Path:
    template = request(times)
    with path.open("w") as lines:
        lines.writelines(json.dumps(template | {"node_name": f"node-{n}"}) + "\n" for n in range(nodes))
    return path


def peak_mib(command: Command, stdin: Path) -> float:
    """Measured by `time`, since a child of this larger process would start from its peak."""
    with stdin.open() as lines:
        timed: Command = ["/usr/bin/time", "--format=%M", *command]
        done = subprocess.run(
            timed, stdin=lines, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
    return int(done.stderr) / 1024


def measure(binaries: list[Path], kubeadm: Path, scratch: Path) -> None:
    (scratch / "empty.rs").write_text("fn main() {}")
    options = ["target-feature=+crt-static", "panic=abort", "strip=symbols", "lto"]
    subprocess.run(
        ["rustc", "-O", *(f"-C{option}" for option in options), "empty.rs"], cwd=scratch, check=True
    )
    # How a file came into the page cache changes how fast it starts, so each is a fresh copy.
    empty, *copies = (
        Path(shutil.copy(program, scratch / f"program-{number}"))
        for number, program in enumerate([scratch / "empty", *binaries])
    )
    (scratch / "request.json").write_text(json.dumps(request()))
    renders: list[Command] = [[copy, "render", scratch / "request.json"] for copy in copies]
    (scratch / "join.yaml").write_text(json.loads(subprocess.check_output(renders[0]))["files"][0]["content"])
    validate: Command = [kubeadm, "config", "validate", "--config", scratch / "join.yaml"]
    batches: list[Command] = [[copy, "render", "--batch"] for copy in copies]
    few, many, rich = (fleet(scratch / f"{n}x{k}", n, k) for n, k in [(5000, 1), (50000, 1), (5000, 10)])

    nothing, *singles = side_by_side(2000, ([empty], None), *((render, None) for render in renders))
    theirs, *fleets = side_by_side(
        9, (validate, None), *((batch, lines) for batch in batches for lines in (few, many, rich))
    )
    print(f"An empty program: {nothing.seconds * 1e3:.2f} ms. kubeadm: {theirs.seconds * 1e3:.1f} ms")
    for binary, batch, one in zip(binaries, batches, singles, strict=True):
        small, large, tenfold, *fleets = fleets
        print(f"{binary}, {binary.stat().st_size / 1e6:.2f} MB")
        print(f"  One render: {one.seconds * 1e3:.2f} ms, {one.seconds / nothing.seconds:.2f}x an empty one")
        print(f"  5,000 nodes: {small.seconds * 1e3:.0f} ms, {small.seconds / theirs.seconds:.1f}x kubeadm")
        print(
            f"  50,000 nodes: {large.seconds:.2f} s, {large.seconds / small.seconds:.1f}x the time of 5,000"
        )
        print(
            f"  Memory: {peak_mib(batch, few):.1f} MiB for 5,000, {peak_mib(batch, many):.1f} MiB for 50,000"
        )
        print(f"  Ten times the settings: {tenfold.cpu_seconds / small.cpu_seconds:.1f}x the CPU time")

    check: Command = [copies[0], "check", "--batch"]
    (checked,) = side_by_side(9, (check, few))
    print(
        f"check --batch: {checked.seconds * 1e3:.0f} ms for 5,000, {peak_mib(check, many):.1f} MiB for 50,000"
    )
