"""What a release holds."""

import json
import os
import subprocess
import tarfile

import pytest

from harness.machine import REPO, need_programs
from harness.release import COLLECTION, MODULE, R10K_MODULE, VERSION, assert_static, package

EXAMPLES = sorted((REPO / "examples/json").glob("*.json"))
ARCHITECTURES = ["x86_64", "aarch64"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL, **options)


def member(tarball, name):
    with tarfile.open(tarball) as archive:
        return archive.extractfile(name).read()


def packed_binaries(directory, architecture):
    in_module = f"files/bin/{architecture}/kubejoin"
    return [
        (directory / COLLECTION, f"plugins/modules/__bin/{architecture}"),
        (directory / MODULE, f"kubejoin-kubejoin-{VERSION}/{in_module}"),
        (directory / R10K_MODULE, in_module),
    ]


def assert_renders_like(binary, *command):
    for example in EXAMPLES:
        arguments = ["render", "--kubernetes-version", "1.34", example]
        assert output(*command, *arguments) == output(binary, *arguments)


def test_the_binary_has_no_dynamic_dependency(binary):
    assert_static(binary)


def test_one_version_serves_all_three_packages(binary, tarballs):
    manifest = json.loads(member(tarballs.ansible, "MANIFEST.json"))
    metadata = json.loads(member(tarballs.puppet, f"kubejoin-kubejoin-{VERSION}/metadata.json"))
    assert output(binary, "--version") == f"kubejoin {VERSION}\n"
    assert manifest["collection_info"]["version"] == metadata["version"] == VERSION


def test_each_tarball_holds_the_binary_and_the_licence(binary, tarballs):
    for tarball, name in packed_binaries(tarballs.directory, os.uname().machine):
        assert member(tarball, name) == binary.read_bytes()
        with tarfile.open(tarball) as archive:
            assert archive.getmember(name).mode == 0o755
            parts = {part for path in archive.getnames() for part in path.split("/")}
        assert "LICENSE" in parts
        assert not parts & {"spec", "__pycache__", ".ansible"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    out = tmp_path_factory.mktemp("release")
    package(out, repository="https://example.com/kubejoin")
    return out


@pytest.mark.full
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_released_binary_is_static_and_renders_the_same(binary, release, architecture):
    need_programs(f"qemu-{architecture}")
    released = release / f"kubejoin-{VERSION}-linux-{architecture}"
    assert_static(released)
    assert_renders_like(binary, f"qemu-{architecture}", released)
    for tarball, name in packed_binaries(release, architecture):
        assert member(tarball, name) == released.read_bytes()


@pytest.mark.full
def test_a_release_has_manuals_and_checksums(release):
    share = f"kubejoin-{VERSION}-share"
    assert b"apply" in member(release / f"{share}.tar.gz", f"{share}/man/man1/kubejoin.1")
    assert b"apply" in member(release / f"{share}.tar.gz", f"{share}/bash-completion/completions/kubejoin")
    checked = output("sha256sum", "--check", "SHA256SUMS", cwd=release).splitlines()
    assert sorted(checked) == sorted(f"{path.name}: OK" for path in release.glob("kubejoin-*"))


@pytest.mark.full
def test_a_release_is_small_enough_for_galaxy_and_the_forge(release):
    assert (release / COLLECTION).stat().st_size < 20_000_000
    assert (release / MODULE).stat().st_size < 10_000_000
