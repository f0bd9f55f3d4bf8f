//! The node's file system: the real one, or a folder that stands in for it.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;
/// No configuration file is near this size.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("Cannot {action} {path}: {cause}.")]
pub struct IoFailure {
    action: &'static str,
    path: String,
    pub cause: io::Error,
}

impl IoFailure {
    /// For `map_err`: says what was being done, and to which path.
    pub fn to(action: &'static str, path: &str) -> impl Fn(io::Error) -> Self {
        move |cause| Self { action, path: path.to_owned(), cause }
    }
}

/// Every path given to a `Root` is absolute, as the node sees it.
pub struct Root(PathBuf);

impl Root {
    /// The file system below `folder`, or with `None` this machine's own.
    pub fn new(folder: Option<&Path>) -> Result<Self, IoFailure> {
        let folder = folder.unwrap_or(Path::new("/"));
        let name = folder.to_string_lossy();
        let real = fs::canonicalize(folder).map_err(IoFailure::to("use the root", &name))?;
        if !real.is_dir() {
            return Err(IoFailure::to("use the root", &name)(ErrorKind::NotADirectory.into()));
        }
        Ok(Self(real))
    }

    /// Like `new`, but the folder itself may be missing, and is then made by the first write.
    pub fn new_or_missing(folder: Option<&Path>) -> Result<Self, IoFailure> {
        let missing = folder.filter(|folder| {
            folder.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        });
        match missing.and_then(|folder| folder.parent().zip(folder.file_name())) {
            Some((parent, name)) => Ok(Self(Self::new(Some(&Path::new(".").join(parent)))?.0.join(name))),
            None => Self::new(folder),
        }
    }

    /// Whether this is the running machine, whose programs and processes may be asked.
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

    pub fn exists(&self, path: &str) -> bool {
        self.resolve(path).is_ok_and(|real| real.exists())
    }

    /// The file's bytes, or `None` if there is no such file.
    pub fn read_bytes(&self, path: &str) -> Result<Option<Vec<u8>>, IoFailure> {
        let read = || {
            let real = self.resolve(path)?;
            // Opening a pipe would wait for ever.
            match fs::metadata(&real)? {
                found if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                found if !found.is_file() => return Err(io::Error::other("not a regular file")),
                _ => {}
            }
            let mut bytes = Vec::new();
            fs::File::open(real)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
            if bytes.len() as u64 == LARGEST_FILE { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
        };
        unless_missing(read()).map_err(IoFailure::to("read", path))
    }

    /// The file's text, or `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<String>, IoFailure> {
        let text = self.read_bytes(path)?.map(String::from_utf8).transpose();
        text.map_err(|_| IoFailure::to("read", path)(io::Error::other("not UTF-8 text")))
    }

    /// The paths of a folder's entries, sorted. A missing folder has none.
    pub fn list(&self, folder: &str) -> Result<Vec<String>, IoFailure> {
        let list = || {
            let entries = fs::read_dir(self.resolve(folder)?)?;
            let folder = folder.trim_end_matches('/');
            entries.map(|entry| Ok(format!("{folder}/{}", entry?.file_name().to_string_lossy()))).collect()
        };
        let mut paths: Vec<String> =
            unless_missing(list()).map_err(IoFailure::to("list", folder))?.unwrap_or_default();
        paths.sort();
        Ok(paths)
    }

    /// The files in a folder and its subfolders, in the order of Go's `filepath.WalkDir`.
    pub fn walk(&self, folder: &str) -> Result<Vec<String>, IoFailure> {
        let mut files = Vec::new();
        for path in self.list(folder)? {
            let entry = self.resolve_parent(&path).and_then(fs::symlink_metadata);
            if entry.is_ok_and(|entry| entry.is_dir()) {
                files.extend(self.walk(&path)?)
            } else {
                files.push(path)
            }
        }
        Ok(files)
    }
}

/// Turns "no such file" into `None`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
