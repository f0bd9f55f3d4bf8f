//! Whether a service starts at boot, or restarts with another, as far as the units' files tell.

use super::unit_file::UnitFiles;
use crate::files::{FileError, Files};

const FOLDERS: [&str; 3] = ["/etc/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"];
/// The services that can pull a container runtime in.
const USERS: [&str; 3] = ["kubelet", "docker", "cri-docker"];

/// False only for a unit that can be enabled, and that nothing wants.
pub fn starts_at_boot(files: &dyn Files, service: &str) -> Result<bool, FileError> {
    if !has_line(files, service, |line| line.starts_with("WantedBy="))? {
        return Ok(true);
    }
    let names = [format!("{service}.service"), format!("{service}.socket")];
    for folder in FOLDERS {
        let is_of_links =
            |path: &String| [".wants", ".requires", ".upholds"].iter().any(|end| path.ends_with(end));
        for links in files.list(folder)?.into_iter().filter(is_of_links) {
            if files
                .list(&links)?
                .iter()
                .any(|link| names.iter().any(|name| *link == format!("{links}/{name}")))
            {
                return Ok(true);
            }
        }
    }
    for user in USERS {
        if depends_on(files, user, &["Wants", "Requires", "BindsTo", "Upholds"], service)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether systemd restarts `service` whenever it is told to restart `other`.
pub fn restarts_with(files: &dyn Files, service: &str, other: &str) -> Result<bool, FileError> {
    depends_on(files, service, &["Requires", "BindsTo", "PartOf"], other)
}

fn depends_on(files: &dyn Files, service: &str, keys: &[&str], other: &str) -> Result<bool, FileError> {
    let name = format!("{other}.service");
    has_line(files, service, |line| {
        let (key, units) = line.split_once('=').unwrap_or_default();
        keys.contains(&key.trim()) && units.split_whitespace().any(|unit| unit == name)
    })
}

fn has_line(files: &dyn Files, service: &str, is_it: impl Fn(&str) -> bool) -> Result<bool, FileError> {
    let UnitFiles { unit, drop_ins } = UnitFiles::find(files, service)?;
    for path in unit.iter().chain(&drop_ins) {
        if files.lossy_text(path).known()?.unwrap_or_default().lines().any(|line| is_it(line.trim())) {
            return Ok(true);
        }
    }
    Ok(false)
}
