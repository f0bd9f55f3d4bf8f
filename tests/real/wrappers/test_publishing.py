"""The packages are fit for Ansible Galaxy and the Puppet Forge. Nothing is uploaded."""

import json
import tarfile

import pytest

from harness.machine import CACHE, REPO, SYSTEM_PATH, need_path, need_programs
from harness.release import COLLECTION, MODULE, R10K_MODULE, package

# With characters that mean something to YAML, JSON, Jinja, sed or a shell.
ADDRESS = "https://example.com:8443/a&b/'c'\"d\"\\1/$HOME/{{e}}/é?f=%20|*#g:"


@pytest.fixture(scope="module")
def dist(binary, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    assert "not published" not in package("--binary", binary, out, repository=ADDRESS).stderr
    return out


def contents(tarball, top=""):
    """Each file's mode and bytes, by its name below `top`."""
    with tarfile.open(tarball) as archive:
        assert all(entry.isfile() or entry.isdir() for entry in archive), "a link or a device"
        assert all(f"{entry.name}/".startswith(top) for entry in archive)
        files = [entry for entry in archive if entry.isfile()]
        return {file.name.removeprefix(top): (file.mode, archive.extractfile(file).read()) for file in files}


def module_files(dist):
    return contents(dist / MODULE, top=MODULE.replace(".tar.gz", "/"))


def collection_info(dist):
    return json.loads(contents(dist / COLLECTION)["MANIFEST.json"][1])["collection_info"]


def test_the_address_arrives_unchanged(dist):
    metadata = json.loads(module_files(dist)["metadata.json"][1])
    assert collection_info(dist)["repository"] == metadata["source"] == metadata["project_page"] == ADDRESS


def test_without_an_address_the_packages_are_built_with_a_note(binary, tmp_path):
    done = package("--binary", binary, tmp_path, repository="")

    assert "not published" in done.stderr
    assert "KUBEJOIN_REPOSITORY" in done.stderr
    assert collection_info(tmp_path)["repository"] is None
    assert module_files(tmp_path)["metadata.json"][1] == (REPO / "puppet_function/metadata.json").read_bytes()


@pytest.mark.parametrize(
    "address", ["git@example.com:a/b.git", "https://ci:s3cr3t@example.com/a", "https://example.com/a\n"]
)
def test_an_address_that_cannot_be_published_is_refused(binary, tmp_path, address):
    done = package("--binary", binary, tmp_path, repository=address, check=False)

    assert done.returncode == 1
    assert "KUBEJOIN_REPOSITORY must be" in done.stderr
    assert "s3cr3t" not in done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


def test_galaxys_importer_accepts_the_collection(offline, dist, tmp_path):
    programs = need_path(CACHE / "venv-galaxy-importer/bin")
    command = [programs / "python", "-m", "galaxy_importer.main", dist / COLLECTION]
    done = offline(command, cwd=tmp_path, env={"HOME": tmp_path, "PATH": f"{programs}:{SYSTEM_PATH}"})

    log = done.stdout + done.stderr
    assert "ansible-lint run complete" in log
    # ansible-lint would have the collection drop ansible-core 2.14, which Debian 12 ships.
    complaints = [line for line in log.splitlines() if line.startswith(("WARNING", "ERROR"))]
    assert [line for line in complaints if "meta-runtime[unsupported-version]" not in line] == []
    result = json.loads((tmp_path / "importer_result.json").read_text())
    assert result["metadata"]["repository"] == ADDRESS
    found = {(item["content_type"], item["name"]) for item in result["contents"]}
    assert {("role", "worker"), ("module", "worker_converge"), ("filter", "render")} <= found


def test_the_module_has_what_the_forge_asks_for(offline, dist, tmp_path):
    need_programs("metadata-json-lint")
    files = module_files(dist)
    for page in "README.md", "CHANGELOG.md", "REFERENCE.md", "LICENSE":
        assert files[page][1].decode("utf-8").strip()

    (tmp_path / "metadata.json").write_bytes(files["metadata.json"][1])
    offline(["metadata-json-lint", "--strict-dependencies", tmp_path / "metadata.json"])
    metadata = json.loads(files["metadata.json"][1])
    assert f"{metadata['name']}-{metadata['version']}.tar.gz" == MODULE
    assert metadata["tags"]
    assert metadata["operatingsystem_support"]


def test_each_package_has_the_one_changelog(dist):
    for files in contents(dist / COLLECTION), module_files(dist):
        assert files["CHANGELOG.md"][1] == (REPO / "CHANGELOG.md").read_bytes()


def test_r10ks_tarball_is_the_same_module_without_the_top_folder(dist):
    assert contents(dist / R10K_MODULE) == module_files(dist)


@pytest.mark.parametrize(
    ("readme", "example"),
    [
        ("ansible_module/roles/worker/README.md", "examples/ansible/quick-start.yml"),
        ("puppet_function/README.md", "examples/puppet/quick-start.pp"),
    ],
)
def test_a_published_readme_has_the_tested_quick_start(readme, example):
    assert (REPO / example).read_text() in (REPO / readme).read_text()
