//! A file is prepared in full beside its place, and then renamed into it.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::TempPath;
use xattr::FileExt;

use crate::node::FileError;
use crate::node::paths::{RECORD, RECORD_FOLDER};
use crate::render::Mode;
use crate::system::{Lock, Root, unless_missing};

/// The SELinux label, and the access control list.
const KEPT_ATTRIBUTES: [&str; 2] = ["security.selinux", "system.posix_acl_access"];

/// A replacement or removal that is ready. Dropped, it leaves no trace.
pub struct Prepared {
    path: String,
    real: PathBuf,
    content: Option<TempPath>,
}

/// `own_mode` is as in `Change`.
pub fn prepare(
    root: &Root,
    path: &str,
    content: Option<&str>,
    own_mode: Option<Mode>,
) -> Result<Prepared, FileError> {
    let prepared = || {
        let real = place(root, path, own_mode.is_some())?;
        let content = content.map(|content| write_beside(&real, content, own_mode)).transpose()?;
        Ok(Prepared { path: path.to_owned(), real, content })
    };
    prepared().map_err(FileError::to("write", path))
}

impl Prepared {
    pub fn commit(self) -> Result<(), FileError> {
        let done = match self.content {
            Some(content) => content.persist(&self.real).map_err(|failure| failure.error),
            None => unless_missing(fs::remove_file(&self.real)).map(drop),
        };
        done.and_then(|()| sync_folder_of(&self.real)).map_err(FileError::to("replace", &self.path))
    }
}

fn place(root: &Root, path: &str, is_own: bool) -> io::Result<PathBuf> {
    if is_own { root.resolve_parent(path) } else { root.resolve(path) }
}

/// Neither kubeadm nor the kubelet reads a file with this name. It is fixed, so that a later run finds it.
fn temporary_name(real: &Path) -> String {
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    format!(".{}.kubejoin-new", &name[..name.floor_char_boundary(200)])
}

/// Removes what a killed run may have left beside `path`.
pub fn sweep(root: &Root, path: &str) {
    for real in [true, false].into_iter().filter_map(|is_own| place(root, path, is_own).ok()) {
        let left = real.with_file_name(temporary_name(&real));
        if left.symlink_metadata().is_ok() {
            // If it stays, the next write to this place says why.
            let _ = fs::remove_file(left);
        }
    }
}

fn write_beside(real: &Path, content: &str, own_mode: Option<Mode>) -> io::Result<TempPath> {
    let folder = real.parent().ok_or(ErrorKind::IsADirectory)?;
    create_folder(folder, Mode::DIRECTORY)?;
    let name = temporary_name(real);
    unless_missing(fs::remove_file(folder.join(&name)))?;
    // It is created with mode 0600, and opened up only once it has its owner.
    let (mut file, path) =
        tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?.into_parts();
    file.write_all(content.as_bytes())?;
    let old = unless_missing(fs::symlink_metadata(real))?.filter(fs::Metadata::is_file);
    if let Some(old) = &old {
        let new = file.metadata()?;
        if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
            fchown(&file, Some(old.uid()), Some(old.gid()))?;
        }
        // An access list would let others read a file that holds the token.
        for attribute in &KEPT_ATTRIBUTES[..if own_mode.is_some() { 1 } else { 2 }] {
            if let Ok(Some(value)) = xattr::get(real, attribute)
                && file.get_xattr(attribute).ok().flatten().as_ref() != Some(&value)
            {
                file.set_xattr(attribute, &value)?;
            }
        }
    }
    let mode = own_mode.or(old.map(|old| Mode(old.mode() & 0o7777))).unwrap_or(Mode::FILE);
    file.set_permissions(Permissions::from_mode(mode.0))?;
    file.sync_all()?;
    Ok(path)
}

fn sync_folder_of(real: &Path) -> io::Result<()> {
    File::open(real.parent().unwrap_or(real))?.sync_all()
}

/// A folder that exists keeps its mode.
pub fn make_folder(root: &Root, path: &str, mode: Mode) -> Result<(), FileError> {
    root.resolve(path)
        .and_then(|real| create_folder(&real, mode))
        .map_err(FileError::to("create the folder", path))
}

fn create_folder(real: &Path, mode: Mode) -> io::Result<()> {
    if real.is_dir() {
        return Ok(());
    }
    create_folder(real.parent().ok_or(ErrorKind::NotFound)?, Mode::DIRECTORY)?;
    match fs::DirBuilder::new().mode(mode.0).create(real) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && real.is_dir() => Ok(()),
        Err(error) => Err(error),
        // The umask may have taken bits away.
        Ok(()) => {
            fs::set_permissions(real, Permissions::from_mode(mode.0)).and_then(|()| sync_folder_of(real))
        }
    }
}

/// Creates the record's folder already locked, under another name, so that no other run finds it empty.
pub fn make_record_folder(lock: &mut Lock) -> Result<(), FileError> {
    let mut make = || {
        let Ok(missing) = lock.folder.strip_prefix(&lock.locked).map(Path::to_owned) else { return Ok(()) };
        let mut parts = missing.iter();
        let Some(first) = parts.next().map(|first| lock.locked.join(first)) else { return Ok(()) };
        let new = first.with_file_name(temporary_name(&first));
        let folder: PathBuf = [new.as_os_str()].into_iter().chain(parts).collect();
        create_folder(&folder, Mode(0o700))?;
        lock.extend_to(&folder)?;
        fs::rename(new, &first).and_then(|()| sync_folder_of(&first))
    };
    make().map_err(FileError::to("create the folder", RECORD_FOLDER))
}

/// An empty one would pass for a lost record. Files that others have put there keep it.
pub fn remove_record_folder(root: &Root) -> Result<(), FileError> {
    sweep(root, RECORD);
    remove(root, RECORD)?;
    match root.resolve_parent(RECORD_FOLDER).and_then(|real| unless_missing(fs::remove_dir(real))) {
        Err(error) if error.kind() != io::ErrorKind::DirectoryNotEmpty => {
            Err(FileError::to("remove", RECORD_FOLDER)(error))
        }
        _ => Ok(()),
    }
}

/// A link is removed, not what it leads to.
pub fn remove(root: &Root, path: &str) -> Result<(), FileError> {
    let remove = || {
        let real = root.resolve_parent(path)?;
        unless_missing(fs::remove_file(&real))?.map_or(Ok(()), |()| sync_folder_of(&real))
    };
    remove().map_err(FileError::to("remove", path))
}

/// For a file of the kernel's, which cannot be replaced.
pub fn write_in_place(root: &Root, path: &str, content: &str) -> Result<(), FileError> {
    root.resolve(path).and_then(|real| fs::write(real, content)).map_err(FileError::to("write", path))
}
