"""The README's examples, as written, in an empty folder on a stock worker."""

import json

import pytest

from harness import manual, reader
from harness.machine import REPO, need_programs
from harness.manual import README, Command
from harness.rig import STOCK_RUNTIME

# How each of these commands begins.
INSTALL = ("install kubejoin", "mkdir modules")
PIPE, MODULE, FUNCTION = "kubejoin render", "install -D", "puppet apply"
FILES = ["/etc/kubernetes/config.yaml", "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf"]


def begins(step, words):
    return isinstance(step, Command) and step.line.startswith(words)


@pytest.fixture
def follow(rig, binary, ansible_newest):
    need_programs("puppet")
    files = reader.MACHINE | STOCK_RUNTIME
    files[f"{reader.HOME}/kubejoin"] = binary
    files[f"{reader.HOME}/puppet_function"] = REPO / "puppet_function"
    files["/usr/local/sbin/augparse"] = REPO / "tests/real/wrappers/puppet/stubs/augparse"
    return lambda steps: reader.follow(rig, steps, files, prelude=f"PATH=$PATH:{ansible_newest}")


def steps_with_install_first():
    return sorted(manual.steps(README), key=lambda step: not begins(step, INSTALL))


def assert_runs_as_asked(run):
    live = run.snapshot("last").configz
    assert (live["featureGates"], live["maxPods"]) == ({"QOSReserved": True}, 60)


def test_from_top_to_bottom_it_joins_a_worker(follow):
    assert_runs_as_asked(follow(steps_with_install_first()))


def test_the_three_ways_give_the_same_files_and_kubeadm_joins_with_them(follow):
    keep = f"cp -p {' '.join(FILES)}"
    steps = []
    for step in steps_with_install_first():
        steps.append(step)
        if begins(step, PIPE):
            steps.append(f"{step.line} >/rig/out/pipe.json")
        elif begins(step, MODULE):
            steps.append(f"mkdir /rig/out/module && {keep} /rig/out/module")
            steps.append(f"rm -r {FILES[0]} /etc/kubernetes/kubelet.conf.d /var/lib/kubejoin")
        elif begins(step, FUNCTION):
            steps.append(f"mkdir /rig/out/function && {keep} /rig/out/function")
            steps.append(f"kubeadm join --config {FILES[0]}")
            # The facts now say that the node has joined, and that it has the flag that the drop-in needs.
            steps.append(f"{step.line} --detailed-exitcodes")
            break

    run = follow(steps)

    piped = {file["path"]: file for file in json.loads(run.text("pipe.json"))["files"]}
    assert list(piped) == FILES
    for path, file in piped.items():
        for way in "module", "function":
            written = run.directory / way / path.rpartition("/")[2]
            assert written.read_text() == file["content"], (way, path)
            assert written.stat().st_mode & 0o777 == int(file["mode"], 8), (way, path)
    assert_runs_as_asked(run)
