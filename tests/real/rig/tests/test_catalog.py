"""The catalog and the verdicts that rest on it, against real kubelets."""

import shutil
import sys

import pytest

from harness.machine import every_release, need_cgroups_for


@pytest.mark.parametrize("version", ["1.18.8", "1.29.4", "1.34.3"])
def test_a_seeded_sample_of_settings_gets_the_kubelets_verdict(offline, repo, binary, cache, k8s, version):
    k8s(version)
    need_cgroups_for(version)
    command = [sys.executable, repo / "scripts/sweep", "--count", "100", version]
    done = offline(command, env={"KUBEJOIN_BIN": binary, "KUBEJOIN_CACHE": cache}, timeout=900)
    assert "100 requests over 1 releases" in done.stdout


@pytest.mark.parametrize("version", every_release(quick=[]))
def test_the_catalog_has_the_binarys_fields_flags_and_gates(offline, repo, k8s, version):
    done = offline([sys.executable, repo / "scripts/add-release", k8s(version) / "kubelet"])
    assert done.stdout.strip() == f"{version}: 0 differences"


def as_of_1_33(table):
    """The table as it was before 1.34 was known."""
    for line in table.splitlines():
        cells = line.split("\t")
        if line.startswith("#") or ":" in cells[0]:
            yield line
        elif cells[0].startswith("1."):
            yield from [line] * (cells[0] <= "1.33")
        elif cells[1][:4] <= "1.33":
            is_open = cells[1].endswith("+") or cells[1][-4:] >= "1.33"
            yield "\t".join([cells[0], cells[1][:4] + "+" if is_open else cells[1], *cells[2:]])


def test_a_release_is_added_from_its_kubelet(offline, repo, k8s, tmp_path):
    data = shutil.copytree(repo / "src/catalog/data", tmp_path / "data")
    for name in ("fields", "flags", "gates", "releases"):
        path = data / f"{name}.tsv"
        path.write_text("\n".join(as_of_1_33(path.read_text())) + "\n")
    command = [sys.executable, repo / "scripts/add-release", "--data", data, k8s("1.34.3") / "kubelet"]

    assert "flags: cloud-config: gone" in offline([*command, "--write"]).stdout
    assert "cloud-config\t1.12-1.33\t" in (data / "flags.tsv").read_text()
    assert "NodeSwap\t1.34+\tga\ttrue\ttrue" in (data / "gates.tsv").read_text()
    assert offline(command).stdout.strip() == "1.34.3: 0 differences"
