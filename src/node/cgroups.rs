//! The machine's cgroups.

use super::{FileError, Files};

/// A hybrid layout keeps its controllers on v1, and counts as that.
pub fn cgroup_version(files: &dyn Files) -> Result<Option<u8>, FileError> {
    let signs = [
        ("cgroup.controllers", 2),
        ("memory", 1),
        ("cpu", 1),
        ("cpuset", 1),
        ("pids", 1),
        ("systemd", 1),
        ("unified", 1),
    ];
    for (name, version) in signs {
        if files.exists(&format!("/sys/fs/cgroup/{name}"))? {
            return Ok(Some(version));
        }
    }
    Ok(None)
}
