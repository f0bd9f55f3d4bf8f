//! The three outcomes of looking at something on a node.

use std::fmt;
use std::io::{self, ErrorKind};

use crate::finding::{Code, Finding, Place, Severity, Source};

/// There is no way to an `Option` but through the error, so "cannot tell" never passes for "absent".
#[derive(Clone, Debug)]
pub enum Seen<T> {
    Present(T),
    Absent,
    Unreadable(FileError),
}

impl<T> Seen<T> {
    pub fn known(self) -> Result<Option<T>, FileError> {
        match self {
            Self::Present(found) => Ok(Some(found)),
            Self::Absent => Ok(None),
            Self::Unreadable(error) => Err(error),
        }
    }

    pub fn as_ref(&self) -> Seen<&T> {
        match self {
            Self::Present(found) => Seen::Present(found),
            Self::Absent => Seen::Absent,
            Self::Unreadable(error) => Seen::Unreadable(error.clone()),
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Seen<U>) -> Seen<U> {
        match self {
            Self::Present(found) => next(found),
            Self::Absent => Seen::Absent,
            Self::Unreadable(error) => Seen::Unreadable(error),
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Seen<U> {
        self.and_then(|found| Seen::Present(convert(found)))
    }

    /// What is present but cannot be parsed is unreadable.
    pub fn parsed<U>(self, parse: impl FnOnce(T) -> Result<U, FileError>) -> Seen<U> {
        self.and_then(|found| parse(found).map(Some).into())
    }
}

impl<T> From<Result<Option<T>, FileError>> for Seen<T> {
    fn from(result: Result<Option<T>, FileError>) -> Self {
        match result {
            Ok(Some(found)) => Self::Present(found),
            Ok(None) => Self::Absent,
            Err(error) => Self::Unreadable(error),
        }
    }
}

/// Why a file could not be used. It never quotes the file, which can hold credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileError {
    Io { action: &'static str, path: String, kind: ErrorKind, cause: String },
    Content { path: String, line: usize, problem: String },
    PastLimit { path: String, line: usize, problem: String },
}

impl FileError {
    /// For `map_err`: says what was being done, and to which path.
    pub fn to(action: &'static str, path: &str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), kind: cause.kind(), cause: cause.to_string() }
    }

    pub fn content(path: &str, line: usize, problem: impl Into<String>) -> Self {
        Self::Content { path: path.to_owned(), line, problem: problem.into() }
    }

    pub fn place(&self) -> Place {
        match self {
            Self::Io { .. } => Place::default(),
            Self::Content { path, line, .. } | Self::PastLimit { path, line, .. } => {
                Source::new(path, *line).into()
            }
        }
    }

    pub fn finding(&self) -> Finding {
        let (code, help) = match self {
            Self::Io { kind: ErrorKind::PermissionDenied, .. } => {
                (Code::IoFailure, "Run as a user who may, which on a node is root.")
            }
            Self::Io { .. } => (Code::IoFailure, "Fix the cause and run again. No file is half written."),
            Self::Content { .. } => (Code::UnreadableNodeFile, "Fix the file, or restore it from a backup."),
            Self::PastLimit { .. } => {
                (Code::LimitExceeded, "No real unit comes near this limit. Fix the file.")
            }
        };
        Finding::new(Severity::Error, code, &self.place(), self.to_string(), help.into())
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { action, path, cause, .. } => write!(out, "Cannot {action} {path}: {cause}."),
            Self::Content { path, line, problem } | Self::PastLimit { path, line, problem } => {
                write!(out, "{path}, line {line}: {problem}.")
            }
        }
    }
}

impl std::error::Error for FileError {}
