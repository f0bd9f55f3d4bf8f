//! Runtime files that must not be edited where they are.

use std::path::Path;

use super::RuntimeEdit;
use crate::files::{Files, Seen, paths};
use crate::types::Invalid;

pub const MOUNTS: &str = "/proc/mounts";

pub fn check(node: &dyn Files, edit: &RuntimeEdit) -> Result<(), Invalid> {
    let path = &edit.path;
    let why = if is_mounted_read_only(node, path) {
        "is on a read-only file system"
    } else if path.starts_with("/usr/") && !path.starts_with("/usr/local/") {
        // An image that is not running has no mounts to tell by.
        "is under /usr, which is read-only or replaced by the next update"
    } else {
        return Ok(());
    };
    let remedy = match edit.service {
        Some(service) if !path.starts_with("/etc/") => {
            let copy = format!("/etc/{service}/{}", paths::file_name(path));
            format!(
                "Copy it to {copy}, and point {service}.service there with a drop-in, or the import that names it"
            )
        }
        _ => "Make it writable, or change it in the machine's image".to_owned(),
    };
    Err(Invalid::new(format!("{path} must change, but it {why}."), format!("{remedy}.")))
}

/// Without a mount table this says no, and the write itself fails if it has to.
fn is_mounted_read_only(node: &dyn Files, path: &str) -> bool {
    let Seen::Present(table) = node.lossy_text(MOUNTS) else { return false };
    let mounts = table.lines().filter_map(|line| {
        let mut fields = line.split(' ');
        Some((fields.nth(1)?, fields.nth(1)?))
    });
    let above = mounts.filter(|(folder, _)| Path::new(path).starts_with(folder));
    above
        .max_by_key(|(folder, _)| folder.len())
        .is_some_and(|(_, options)| options.split(',').any(|one| one == "ro"))
}
