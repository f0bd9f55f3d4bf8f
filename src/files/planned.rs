//! A node's files as a plan would leave them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::{FileKind, Files, Metadata, Seen, paths};

#[derive(Clone)]
pub struct PlannedFiles<'a> {
    found: &'a dyn Files,
    /// `None` is a file that is gone.
    planned: BTreeMap<String, Option<Arc<[u8]>>>,
}

impl<'a> PlannedFiles<'a> {
    pub fn over(found: &'a dyn Files) -> Self {
        Self { found, planned: BTreeMap::new() }
    }

    pub fn with(mut self, path: &str, content: Option<&str>) -> Self {
        self.planned.insert(path.to_owned(), content.map(|text| text.as_bytes().into()));
        self
    }
}

impl Files for PlannedFiles<'_> {
    fn metadata(&self, path: &str) -> Seen<Metadata> {
        const NEW: Metadata = Metadata {
            kind: FileKind::Regular,
            is_link: false,
            mode: 0o644,
            modified: SystemTime::UNIX_EPOCH,
        };
        match self.planned.get(path) {
            Some(content) => Ok(content.as_ref().map(|_| NEW)).into(),
            None => self.found.metadata(path),
        }
    }

    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>> {
        self.planned.get(path).map_or_else(|| self.found.bytes(path), |content| Ok(content.clone()).into())
    }

    fn entries(&self, folder: &str) -> Seen<Vec<String>> {
        let planned =
            self.planned.iter().filter(|(path, content)| content.is_some() && paths::parent(path) == folder);
        let added: Vec<String> = planned.map(|(path, _)| path.clone()).collect();
        let found = match self.found.entries(folder) {
            Seen::Absent if !added.is_empty() => Seen::Present(Vec::new()),
            found => found,
        };
        found.map(|mut entries| {
            entries.retain(|path| !self.planned.contains_key(path));
            entries.extend(added);
            entries.sort();
            entries
        })
    }
}
