"""What would make the GitHub workflow fail, and can be seen without GitHub."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.machine import REPO

WORKFLOW = yaml.safe_load((REPO / ".github/workflows/ci.yml").read_text())
# Tests mount their own folders over these, which hides whatever is below.
COVERED_FOLDERS = ["/dev", "/etc", "/opt", "/rig", "/run", "/var/cache", "/var/lib"]


def test_no_test_mounts_over_the_cache():
    cache = Path(WORKFLOW["jobs"]["test"]["env"]["KUBEJOIN_CACHE"])
    assert cache.is_absolute()
    assert [folder for folder in COVERED_FOLDERS if cache.is_relative_to(folder)] == []


@pytest.mark.parametrize(
    ("tag", "section", "complaint"),
    [
        ("v1.2.3", "1.2.3", None),
        ("v1.2.4", "1.2.3", "Cargo.toml has the version 1.2.3"),
        ("v1.2", "1.2.3", "Cargo.toml has the version 1.2.3"),
        ("v1.2.3", "Unreleased", 'CHANGELOG.md is "Unreleased"'),
    ],
)
def test_a_tag_must_name_the_version(tmp_path, tag, section, complaint):
    shutil.copytree(REPO / "scripts", tmp_path / "scripts")
    (tmp_path / "Cargo.toml").write_text('[package]\nversion = "1.2.3"\nrust-version = "1.94"\n')
    (tmp_path / "CHANGELOG.md").write_text(f"# Changelog\n\n## {section}\n\n### Added\n\n## 1.2.2\n")

    done = subprocess.run([tmp_path / "scripts/check-tag", tag], capture_output=True, text=True, check=False)

    if complaint:
        assert done.returncode == 1
        assert complaint in done.stderr
    else:
        assert (done.returncode, done.stderr) == (0, "")
