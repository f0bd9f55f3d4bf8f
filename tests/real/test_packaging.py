"""What a release holds, and the other ways to install the binary."""

import json
import os
import subprocess
import tarfile
import tomllib

import pytest

from harness.machine import CACHE, REPO, need_programs

VERSION = tomllib.loads((REPO / "Cargo.toml").read_text())["package"]["version"]
EXAMPLES = sorted((REPO / "examples/json").glob("*.json"))
ARCHITECTURES = ["x86_64", "aarch64"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL, **options)


def member(tarball, name):
    with tarfile.open(tarball) as archive:
        return archive.extractfile(name).read()


def packed_binaries(directory, architecture):
    module = f"kubejoin-kubejoin-{VERSION}"
    return [
        (directory / f"kubejoin-kubeadm-{VERSION}.tar.gz", f"plugins/modules/__bin/{architecture}"),
        (directory / f"{module}.tar.gz", f"{module}/files/bin/{architecture}/kubejoin"),
    ]


def assert_static(path):
    need_programs("readelf")
    headers = output("readelf", "--program-headers", "--dynamic", path)
    assert "LOAD" in headers
    assert "INTERP" not in headers
    assert "NEEDED" not in headers


def assert_renders_like(binary, *command, cwd=None):
    for example in EXAMPLES:
        assert output(*command, "render", example, cwd=cwd) == output(binary, "render", example)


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
    output(REPO / "scripts/package", out)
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


def cargo_install(root, *arguments, **environment):
    """Install from outside the checkout, keeping the built dependencies for the next run."""
    environment = os.environ | {"CARGO_TARGET_DIR": str(CACHE / "target-install")} | environment
    output("cargo", "install", "--locked", "--root", root, *arguments, cwd=root, env=environment)
    return root / "bin/kubejoin"


@pytest.mark.full
def test_cargo_install_from_a_folder(binary, tmp_path):
    installed = cargo_install(tmp_path, "--path", REPO)
    assert_static(installed)
    assert_renders_like(binary, installed, cwd=tmp_path)


@pytest.mark.full
def test_cargo_install_from_a_git_url(tmp_path):
    # This builds the last commit, which may differ from the binary under test.
    static = {"RUSTFLAGS": "-C target-feature=+crt-static"}
    installed = cargo_install(tmp_path, "--git", REPO.as_uri(), "--target", "host-tuple", **static)
    assert_static(installed)
    response = json.loads(output(installed, "render", REPO / "examples/json/swap.json", cwd=tmp_path))
    assert any("failSwapOn: false" in file["content"] for file in response["files"])
