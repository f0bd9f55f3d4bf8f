//! The node's file system: the real one, or a folder that stands in for it.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::files::{FileError, FileKind, Files, Metadata, Seen};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;
/// No configuration file is near this size.
const LARGEST_FILE: u64 = 16 << 20;

/// Every path given to a `Root` is absolute, as the node sees it.
pub struct Root(PathBuf);

impl Root {
    /// The file system below `folder`, or with `None` this machine's own.
    pub fn new(folder: Option<&Path>) -> Result<Self, FileError> {
        let folder = folder.unwrap_or(Path::new("/"));
        let name = folder.to_string_lossy();
        let real = fs::canonicalize(folder).map_err(FileError::to("use the root", &name))?;
        if !real.is_dir() {
            return Err(FileError::to("use the root", &name)(ErrorKind::NotADirectory.into()));
        }
        Ok(Self(real))
    }

    /// Like `new`, but the folder itself may be missing, and is then made by the first write.
    pub fn new_or_missing(folder: Option<&Path>) -> Result<Self, FileError> {
        let missing = folder.filter(|folder| {
            folder.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        });
        match missing.and_then(|folder| folder.parent().zip(folder.file_name())) {
            Some((parent, name)) => Ok(Self(Self::new(Some(&Path::new(".").join(parent)))?.0.join(name))),
            None => Self::new(folder),
        }
    }

    /// Whether this is the running machine's own file system.
    pub fn is_live(&self) -> bool {
        self.0 == Path::new("/")
    }

    /// Where `path` really is. Links resolve as under chroot, so that none leads out of the root.
    pub fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let parts = |path: &Path| -> Vec<OsString> {
            let named =
                path.components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir));
            named.rev().map(|part| part.as_os_str().to_owned()).collect()
        };
        let (mut real, mut pending, mut links) = (self.0.clone(), parts(Path::new(path)), 0);
        while let Some(part) = pending.pop() {
            if part == ".." {
                if real != self.0 {
                    real.pop();
                }
            } else if let Ok(target) = fs::read_link(real.join(&part)) {
                links += 1;
                if links > MOST_LINKS {
                    return Err(rustix::io::Errno::LOOP.into());
                }
                if target.is_absolute() {
                    real.clone_from(&self.0);
                }
                pending.extend(parts(&target));
            } else {
                real.push(part);
            }
        }
        Ok(real)
    }

    /// Like `resolve`, but a link at the end of the path is not followed.
    pub fn resolve_parent(&self, path: &str) -> io::Result<PathBuf> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        if name == ".." { self.resolve(path) } else { Ok(self.resolve(parent)?.join(name)) }
    }
}

impl Files for Root {
    fn metadata(&self, path: &str) -> Seen<Metadata> {
        let look = || {
            let entry = match fs::symlink_metadata(self.resolve_parent(path)?) {
                Err(error) if error.kind() == ErrorKind::NotADirectory => Err(ErrorKind::NotFound.into()),
                entry => entry,
            }?;
            let is_link = entry.is_symlink();
            // A link in a circle leads nowhere, like one to a missing file.
            let target = match self.resolve(path) {
                _ if !is_link => Some(entry.clone()),
                Ok(real) if real == self.0.join("dev/null") => {
                    return described(&entry, FileKind::Masked, true);
                }
                Ok(real) => unless_missing(fs::metadata(real))?,
                Err(_) => None,
            };
            let kind = match target.as_ref().map(fs::Metadata::file_type) {
                None => FileKind::BrokenLink,
                Some(kind) if kind.is_file() => FileKind::Regular,
                Some(kind) if kind.is_dir() => FileKind::Folder,
                Some(kind) if kind.is_socket() => FileKind::Socket,
                Some(_) => FileKind::Other,
            };
            described(&target.unwrap_or(entry), kind, is_link)
        };
        unless_missing(look()).map_err(FileError::to("read", path)).into()
    }

    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>> {
        let read = || {
            let (real, mut bytes) = (self.resolve(path)?, Vec::new());
            if real == self.0.join("dev/null") {
                return Ok(bytes.into());
            }
            // Opening a pipe would wait for ever.
            match fs::metadata(&real)? {
                found if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                found if !found.is_file() => return Err(io::Error::other("not a regular file")),
                _ => {}
            }
            fs::File::open(real)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
            if bytes.len() as u64 == LARGEST_FILE {
                Err(ErrorKind::FileTooLarge.into())
            } else {
                Ok(bytes.into())
            }
        };
        unless_missing(read()).map_err(FileError::to("read", path)).into()
    }

    fn entries(&self, folder: &str) -> Seen<Vec<String>> {
        let list = || {
            let (entries, folder) = (fs::read_dir(self.resolve(folder)?)?, folder.trim_end_matches('/'));
            let paths = entries.map(|entry| Ok(format!("{folder}/{}", entry?.file_name().to_string_lossy())));
            let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
            paths.sort();
            Ok(paths)
        };
        unless_missing(list()).map_err(FileError::to("list", folder)).into()
    }
}

fn described(file: &fs::Metadata, kind: FileKind, is_link: bool) -> io::Result<Metadata> {
    Ok(Metadata { kind, is_link, mode: file.permissions().mode() & 0o7777, modified: file.modified()? })
}

/// Turns "no such file" into `None`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
