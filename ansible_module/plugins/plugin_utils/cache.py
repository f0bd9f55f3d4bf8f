"""Shell commands for the copy of the binary that a node keeps, so that later tasks need not send it.

Each is one line, which every login shell passes on unharmed.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path
from shlex import quote

# Not below a home folder: under sudo, HOME can be that of a user who is not root.
FOLDER = "/var/cache/kubejoin"


def find(binaries: Iterable[Path], version_prefix: str) -> str:
    """Set $cached to the copy of one of `binaries`, if it is this user's own and still runs."""
    copies = " ".join(f"{FOLDER}/{_digest(binary)}" for binary in binaries)
    return (
        f"cached=; for copy in {copies}; do "
        f'[ -O {FOLDER} ] && [ -O "$copy" ] && case $("$copy" --version 2>&1 </dev/null) in '
        f"{quote(version_prefix)}*) cached=$copy;; esac; done"
    )


def store(binary: Path, sent: str) -> str:
    """Replace the folder's content with the file `sent`, if that has the bytes of `binary`."""
    digest, partial = _digest(binary), f"{FOLDER}/partial.$$"
    steps = [
        "umask 077",
        f"mkdir -p {FOLDER}",
        f"[ -O {FOLDER} ]",
        f"chmod 700 {FOLDER}",
        f"rm -f {FOLDER}/*",
        f"cp {quote(sent)} {partial}",
        f"chmod 500 {partial}",
        # False on a noexec mount.
        f"[ -x {partial} ]",
        f'[ "$(sha256sum <{partial})" = "{digest}  -" ]',
        f"sync {partial}",
        f"mv -f {partial} {FOLDER}/{digest}",
    ]
    return f"{' && '.join(steps)} || {{ rm -f {partial}; false; }}"


def remove() -> str:
    """Delete the folder."""
    return f"rm -rf {FOLDER}"


def _digest(binary: Path) -> str:
    return hashlib.sha256(binary.read_bytes()).hexdigest()
