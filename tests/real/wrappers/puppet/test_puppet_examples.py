"""The manifests in examples/puppet ask for the same as the files in examples/json, which the rig proves."""

import json

import pytest

# A folder has no kubeadm to tell its version.
VERSION = {"kubernetes_version": "1.34.3"}


def configuration(root):
    files = (path for path in (root / "etc").rglob("*") if path.is_file())
    return {path.relative_to(root): (path.stat().st_mode, path.read_text()) for path in files}


@pytest.mark.parametrize(
    "name", ["feature-gates", "air-gapped", "swap", "rook-attach-detach", "systemd-cgroup"]
)
def test_a_manifest_writes_the_same_files_as_its_json(puppet, offline, binary, repo, root, tmp_path, name):
    twin = tmp_path / "twin"
    twin.mkdir()
    request = json.loads((repo / f"examples/json/{name}.json").read_text()) | VERSION
    offline([binary, "apply", "--root", twin, "-"], input=json.dumps(request))

    puppet.apply((repo / f"examples/puppet/{name}.pp").read_text(), hiera=VERSION | {"root": str(root)})

    assert configuration(twin)
    assert configuration(root) == configuration(twin)
