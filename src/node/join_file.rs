//! Tells a worker's join file from whatever else is at its path. Other tools keep a control plane's
//! configuration there.

use crate::document::Value;
use crate::files::{FileError, Files, Seen};

/// The first line of every file that kubejoin owns.
pub const BANNER: &str = "# Written by kubejoin. Change the request, not this file.\n";

#[derive(PartialEq, Eq)]
pub enum JoinFile {
    Workers,
    /// It says that it is this.
    Other(String),
    Unrecognised,
}

pub fn is_written_by_kubejoin(files: &dyn Files, path: &str) -> bool {
    matches!(files.bytes(path), Seen::Present(bytes) if bytes.starts_with(BANNER.as_bytes()))
}

impl JoinFile {
    /// An empty file is as good as none.
    pub fn read(files: &dyn Files, path: &str) -> Seen<Self> {
        let documents = match files.documents(path) {
            Seen::Unreadable(FileError::Content { .. }) => return Seen::Present(Self::Unrecognised),
            documents => documents,
        };
        documents.and_then(|documents| Ok((!documents.is_empty()).then(|| Self::of(&documents))).into())
    }

    fn of(documents: &[Value]) -> Self {
        let kinds: Vec<&str> = documents.iter().filter_map(|document| document.get("kind")?.word()).collect();
        let has = |key: &str| documents.iter().any(|document| document.get(key).is_some());
        let is_join = |kind: &&str| ["JoinConfiguration", "NodeConfiguration"].contains(kind);
        let is_appended = |kind: &&str| ["KubeletConfiguration", "KubeProxyConfiguration"].contains(kind);
        let is_for_control_plane = |document: &Value| {
            document.get("controlPlane").is_some_and(|value| value.boolean() != Some(false))
        };
        match kinds.iter().find(|kind| !is_join(kind) && !is_appended(kind)) {
            Some(kind) => Self::Other(format!("of the kind {kind}")),
            None if documents.iter().any(is_for_control_plane) => {
                Self::Other("a control plane's join file".into())
            }
            None if kinds.iter().any(is_join) => Self::Workers,
            None if kinds.is_empty() && (has("discovery") || has("token")) => Self::Workers,
            None => {
                kinds.first().map_or(Self::Unrecognised, |kind| Self::Other(format!("of the kind {kind}")))
            }
        }
    }
}
