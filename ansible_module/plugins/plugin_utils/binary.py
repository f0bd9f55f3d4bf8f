"""Finds a kubejoin binary that suits a machine and this collection."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

import yaml
from ansible.errors import AnsibleError

COLLECTION = Path(__file__).parents[2]

# ELF's e_machine, little-endian, to the name that `uname -m` prints.
ELF_MACHINES = {b"\x3e\x00": "x86_64", b"\xb7\x00": "aarch64"}


class BinaryError(AnsibleError):
    """There is no binary, or the one found cannot be used."""


def collection_version() -> str:
    """Read the version from an installed collection's manifest, or a checkout's galaxy.yml."""
    manifest = COLLECTION / "MANIFEST.json"
    source = manifest if manifest.exists() else COLLECTION / "galaxy.yml"
    metadata = yaml.safe_load(source.read_text(encoding="utf-8"))
    return str(metadata.get("collection_info", metadata)["version"])


def version_prefix() -> str:
    """Give the start of what `--version` prints for any binary of this minor release."""
    major, minor = collection_version().split(".")[:2]
    return f"kubejoin {major}.{minor}."


def find_on_controller(architecture: str) -> Path | None:
    """Pick KUBEJOIN_BIN, else the packaged binary, else one on PATH that fits the architecture."""
    if named := os.environ.get("KUBEJOIN_BIN"):
        return _named_binary(Path(named).absolute(), architecture)
    packaged = COLLECTION / "plugins" / "modules" / "__bin" / architecture
    if packaged.is_file():
        return packaged
    installed = on_path()
    return installed if installed and _architecture_of(installed) == architecture else None


def all_on_controller() -> set[Path]:
    """Give the pick for each architecture that has one."""
    picks = set()
    for architecture in ELF_MACHINES.values():
        # A fault is reported once the target's architecture is known.
        with suppress(BinaryError):
            picks.add(find_on_controller(architecture))
    return {pick for pick in picks if pick}


def on_path() -> Path | None:
    """Give the controller's own kubejoin, whatever it was built for."""
    found = shutil.which("kubejoin")
    return Path(found) if found else None


def missing(architecture: str, searched: str) -> BinaryError:
    """Say that no binary was found, and how to get one."""
    return BinaryError(
        f"There is no kubejoin binary for {architecture}: KUBEJOIN_BIN is not set, this copy of "
        f"the collection packages none, and there is none on {searched}. {_remedy()}"
    )


def unusable(binary: object, reason: str) -> BinaryError:
    """Say why a binary cannot be used, and how to get another."""
    return BinaryError(f"The kubejoin binary {binary} cannot be used: {reason}. {_remedy()}")


def wrong_version(binary: object, printed: str) -> BinaryError:
    """Say that `--version` failed or named another release."""
    return unusable(
        binary,
        f"this collection needs {version_prefix()}x, but --version gave {printed.strip()[:300]!r}",
    )


def not_executable(program: str) -> BinaryError:
    """Say that the target refuses to run a file."""
    return BinaryError(
        f"The target does not allow {program} to be executed. If its folder is mounted noexec, "
        "set ansible_remote_tmp to a folder that is not."
    )


def _remedy() -> str:
    return (
        f"Install the release tarball kubejoin-kubeadm-{collection_version()}.tar.gz, which holds "
        "binaries for x86_64 and aarch64, or run `cargo install --path .` in a kubejoin checkout "
        "and put the result on PATH or name it in KUBEJOIN_BIN."
    )


def _named_binary(path: Path, architecture: str) -> Path:
    try:
        built_for = _architecture_of(path)
    except OSError as error:
        raise unusable(f"{path} (KUBEJOIN_BIN)", str(error.strerror)) from None
    if built_for not in (None, architecture):
        raise unusable(f"{path} (KUBEJOIN_BIN)", f"it is for {built_for}, not {architecture}")
    return path


def _architecture_of(path: Path) -> str | None:
    with path.open("rb") as file:
        header = file.read(20)
    return ELF_MACHINES.get(header[18:]) if header.startswith(b"\x7fELF") else None
