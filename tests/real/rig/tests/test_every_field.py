"""Nearly every field at once, at a value that is not its default, must show in the live kubelet."""

import json
import subprocess

import pytest
import yaml

from harness.machine import CGROUP_VERSION, REPO, every_release, need_cgroups_for
from harness.rig import STOCK_RUNTIME
from harness.worker import kubelet

FIELDS = yaml.safe_load((REPO / "tests/fixtures/every-field.yaml").read_text())
FACTS = {"joined": True, "cgroup_version": CGROUP_VERSION}


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {key: leaf for name, below in tree.items() for key, leaf in leaves(below, (*path, name)).items()}


def without(tree, refused, prefix="kubelet_extra_config"):
    if not isinstance(tree, dict):
        return tree
    kept = {key: without(below, refused, f"{prefix}.{key}") for key, below in tree.items()}
    return {key: below for key, below in kept.items() if f"{prefix}.{key}" not in refused and below != {}}


def accepted_fields(binary, request):
    """The fields less those that kubejoin refuses for this release, or that would not show in /configz."""
    fields = FIELDS
    while True:
        asked = json.dumps(request | kubelet(**fields) | {"host_facts": FACTS})
        findings = json.loads(subprocess.run([binary], input=asked, text=True, capture_output=True).stdout)
        refused = {
            f["path"] for f in findings["findings"] if f["severity"] == "error" or "arrives" in f["message"]
        }
        if not refused:
            return fields
        assert without(fields, refused) != fields, findings
        fields = without(fields, refused)


@pytest.mark.parametrize("route", ["auto", "other"])
@pytest.mark.parametrize("version", every_release(quick=["1.30.3"]))
def test_every_field_is_live(worker, binary, version, route):
    need_cgroups_for(version)
    request = {"kubernetes_version": version}
    if route == "other":
        request["kubelet_config_route"] = "patch" if version >= "1.30" else "flags"
    fields = accepted_fields(binary, request)
    assert len(leaves(fields)) > 50
    run = worker.run(
        version, "join first", {"first": request | kubelet(**fields)}, STOCK_RUNTIME, timeout=120
    )

    live = leaves(run.snapshot("first").configz)
    # /configz leaves out false and zero, and gives a flush frequency in nanoseconds in some releases.
    same = {(False, None), (0, None), ("7s", 7_000_000_000)}
    lost = {
        ".".join(path): (asked, live.get(path))
        for path, asked in leaves(fields).items()
        if asked != live.get(path) and not any(pair == (asked, live.get(path)) for pair in same)
    }
    # This flag acts without showing in the config.
    if "--seccomp-default=true" in run.snapshot("first").argv:
        lost.pop("seccompDefault", None)
    assert lost == {}
