"""Where the collection looks for programs on a target, whose PATH is short under sudo."""

from __future__ import annotations

# The binary searches the same folders, in src/system/programs.rs.
USUAL_FOLDERS = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
    "/opt/bin",
    "/snap/bin",
]

# A shell command. An empty PATH must leave no empty entry, which would mean the working folder.
EXTEND_PATH = "PATH=${PATH:+$PATH:}" + ":".join(USUAL_FOLDERS)
