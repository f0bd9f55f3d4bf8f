//! Reads each file when it is first asked for, so that every rule sees the same node.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::files::{Files, Metadata, Seen};

type Cache<T> = RefCell<BTreeMap<String, Seen<T>>>;

pub struct CachedFiles {
    disk: Rc<dyn Files>,
    metadata: Cache<Metadata>,
    bytes: Cache<Arc<[u8]>>,
    entries: Cache<Vec<String>>,
}

impl CachedFiles {
    pub(super) fn new(disk: Rc<dyn Files>) -> Self {
        Self { disk, metadata: Cache::default(), bytes: Cache::default(), entries: Cache::default() }
    }
}

fn once<T: Clone>(cache: &Cache<T>, path: &str, read: impl FnOnce() -> Seen<T>) -> Seen<T> {
    cache.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
}

impl Files for CachedFiles {
    fn metadata(&self, path: &str) -> Seen<Metadata> {
        once(&self.metadata, path, || self.disk.metadata(path))
    }

    fn bytes(&self, path: &str) -> Seen<Arc<[u8]>> {
        once(&self.bytes, path, || self.disk.bytes(path))
    }

    fn entries(&self, folder: &str) -> Seen<Vec<String>> {
        once(&self.entries, folder, || self.disk.entries(folder))
    }
}
