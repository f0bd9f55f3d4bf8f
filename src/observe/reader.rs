//! Reads each file at most once, and keeps what it found.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::files::{Files, Metadata, Seen, Snapshot};

pub struct Reader<'a> {
    root: &'a dyn Files,
    seen: RefCell<Snapshot>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a dyn Files) -> Self {
        Self { root, seen: RefCell::default() }
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.seen.into_inner()
    }
}

fn once<T: Clone>(
    seen: &mut BTreeMap<String, Seen<T>>,
    path: &str,
    read: impl FnOnce() -> Seen<T>,
) -> Seen<T> {
    seen.entry(path.to_owned()).or_insert_with(read).clone()
}

impl Files for Reader<'_> {
    fn metadata(&self, path: &str) -> Seen<Metadata> {
        once(&mut self.seen.borrow_mut().metadata, path, || self.root.metadata(path))
    }

    /// A file that is read may be changed, which needs its mode too.
    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>> {
        self.metadata(path);
        once(&mut self.seen.borrow_mut().bytes, path, || self.root.bytes(path))
    }

    fn entries(&self, folder: &str) -> Seen<Vec<String>> {
        self.metadata(folder);
        once(&mut self.seen.borrow_mut().entries, folder, || self.root.entries(folder))
    }
}
