//! Asking about a node's files, whether they are being read, were read, or are planned.

use std::sync::Arc;
use std::time::SystemTime;

use glob::Pattern;

use super::{FileError, Seen, paths};
use crate::document::{Document, Value};

#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    /// Of what a link leads to.
    pub kind: FileKind,
    pub is_link: bool,
    pub mode: u32,
    pub modified: SystemTime,
}

impl Metadata {
    /// Seconds and nanoseconds, as the record keeps them.
    pub fn modified_parts(&self) -> (i64, i64) {
        let since = self.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        (since.as_secs().cast_signed(), since.subsec_nanos().into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Folder,
    Socket,
    /// A link to /dev/null, which is how systemd masks a file.
    Masked,
    BrokenLink,
    Other,
}

/// Every path is absolute, as the node sees it.
pub trait Files {
    fn metadata(&self, path: &str) -> Seen<Metadata>;

    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>>;

    /// The paths of a folder's entries, sorted.
    fn entries(&self, folder: &str) -> Seen<Vec<String>>;

    fn kind(&self, path: &str) -> Result<Option<FileKind>, FileError> {
        let found = self.metadata(path).known()?;
        Ok(found.map(|found| found.kind).filter(|kind| *kind != FileKind::BrokenLink))
    }

    fn exists(&self, path: &str) -> Result<bool, FileError> {
        Ok(self.kind(path)?.is_some())
    }

    fn is_folder(&self, path: &str) -> Result<bool, FileError> {
        Ok(self.kind(path)? == Some(FileKind::Folder))
    }

    fn text(&self, path: &str) -> Seen<String> {
        self.bytes(path).parsed(|bytes| {
            str::from_utf8(&bytes).map(str::to_owned).map_err(|error| {
                let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
                FileError::content(path, line, "this is not UTF-8 text")
            })
        })
    }

    /// For a file where other bytes can stand only in what is not used, such as a comment.
    fn lossy_text(&self, path: &str) -> Seen<String> {
        self.bytes(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The documents of a YAML or JSON file, as Kubernetes' programs read them.
    fn documents(&self, path: &str) -> Seen<Vec<Value>> {
        self.bytes(path).parsed(|bytes| {
            let documents = Document { name: Some(path.into()), bytes: &bytes }.parse_as_go();
            documents.map_err(|error| FileError::content(path, error.line(), error.problem()))
        })
    }

    /// Like `entries`, for where a missing folder means the same as an empty one.
    fn list(&self, folder: &str) -> Result<Vec<String>, FileError> {
        Ok(self.entries(folder).known()?.unwrap_or_default())
    }

    /// The files in a folder and its subfolders, in the order of Go's `filepath.WalkDir`.
    fn walk(&self, folder: &str) -> Result<Vec<String>, FileError> {
        let mut files = Vec::new();
        for path in self.list(folder)? {
            match self.metadata(&path).known()? {
                Some(Metadata { kind: FileKind::Folder, is_link: false, .. }) => {
                    files.extend(self.walk(&path)?)
                }
                _ => files.push(path),
            }
        }
        Ok(files)
    }

    /// The paths that match a pattern, sorted.
    fn glob(&self, pattern: &str) -> Result<Vec<String>, FileError> {
        let mut found = vec![String::new()];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            // Neither Go nor systemd has `**`, and Go negates a class with `^`.
            let Ok(part) = Pattern::new(&part.replace("**", "*").replace("[^", "[!")) else {
                return Ok(Vec::new());
            };
            for folder in std::mem::take(&mut found) {
                let folder = if folder.is_empty() { "/" } else { &folder };
                if self.is_folder(folder)? {
                    found.extend(
                        self.list(folder)?.into_iter().filter(|path| part.matches(paths::file_name(path))),
                    );
                }
            }
        }
        Ok(found)
    }
}
