//! What is mounted below a folder, who uses it, and a removal that never enters a mount.

use std::ffi::CStr;
use std::fs;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, openat, unlinkat};
use rustix::io::Errno;

use crate::node::KUBELET;

/// A process that has a file or its working folder in a mount.
pub struct MountUser {
    pub mount: String,
    /// Its name and ID.
    pub process: String,
}

/// In the order that they were mounted. One at `folder` itself counts.
pub fn below(folder: &Path) -> io::Result<Vec<String>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let table = String::from_utf8_lossy(&table);
    let places = table.lines().filter_map(|line| line.split(' ').nth(4)).map(unescape);
    Ok(places.filter(|place| Path::new(place).starts_with(folder)).collect())
}

fn unescape(place: &str) -> String {
    place.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
}

/// The kubelet and the containers do not count, since they are stopped before anything is unmounted.
pub fn user(mounts: &[String]) -> Option<MountUser> {
    let namespace = |process: &Path| fs::read_link(process.join("ns/mnt")).ok();
    let own = namespace(Path::new("/proc/self"));
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        let Ok(id) = entry.file_name().to_string_lossy().parse::<u32>() else { continue };
        let process = entry.path();
        let name = fs::read_to_string(process.join("comm")).unwrap_or_default();
        if namespace(&process) != own || name.trim() == KUBELET {
            continue;
        }
        let open = fs::read_dir(process.join("fd")).into_iter().flatten().flatten().map(|file| file.path());
        for file in open.chain([process.join("cwd"), process.join("exe")]).flat_map(fs::read_link) {
            if let Some(mount) = mounts.iter().rfind(|mount| file.starts_with(mount)) {
                return Some(MountUser { mount: mount.clone(), process: format!("{} ({id})", name.trim()) });
            }
        }
    }
    None
}

pub fn remove_tree(path: &Path) -> io::Result<()> {
    Ok(remove_at(CWD, &std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?)?)
}

/// A folder is entered only once the kernel has said that it is not empty. Of a mount it says "busy" instead,
/// also of a bind mount, which no device number would give away.
fn remove_at(parent: BorrowedFd<'_>, name: &CStr) -> Result<(), Errno> {
    match unlinkat(parent, name, AtFlags::REMOVEDIR) {
        Err(Errno::NOENT) => return Ok(()),
        Err(Errno::NOTDIR) => return unlinkat(parent, name, AtFlags::empty()),
        Err(Errno::NOTEMPTY | Errno::EXIST) => {}
        done => return done,
    }
    let folder = openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    for entry in Dir::read_from(&folder)?.collect::<Result<Vec<_>, _>>()? {
        if ![c".", c".."].contains(&entry.file_name()) {
            remove_at(folder.as_fd(), entry.file_name())?;
        }
    }
    unlinkat(parent, name, AtFlags::REMOVEDIR)
}
