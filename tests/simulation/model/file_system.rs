//! Files and folders in memory.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kubejoin::simulation::FileKind;

#[derive(Clone)]
pub struct Entry {
    pub kind: FileKind,
    pub content: Arc<[u8]>,
    pub mode: u32,
    pub modified: Duration,
}

/// What is below `path` is a volume's, and is found at `source` once that is unmounted.
#[derive(Clone, Default)]
pub struct Mount {
    pub path: String,
    pub source: String,
    pub user: Option<&'static str>,
    /// It is busy, and no process shows why.
    pub is_stuck: bool,
}

#[derive(Clone, Default)]
pub struct FileSystem {
    pub mounts: Vec<Mount>,
    entries: BTreeMap<Arc<str>, Entry>,
    /// The time that a write stamps on a file.
    pub now: Duration,
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl FileSystem {
    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path.trim_end_matches('/'))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        let file = self.entry(path).filter(|entry| entry.kind == FileKind::Regular)?;
        str::from_utf8(&file.content).ok()
    }

    /// Everything in a folder and its subfolders, sorted.
    pub fn below(&self, folder: &str) -> Vec<String> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let later = self.entries.range(Arc::from(prefix.as_str())..).map(|(path, _)| path);
        later.take_while(|path| path.starts_with(&prefix)).map(|path| path.to_string()).collect()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut paths = self.below(folder);
        paths.retain(|path| parent(path) == folder.trim_end_matches('/'));
        paths
    }

    /// A file that exists keeps its mode.
    pub fn write(&mut self, path: &str, text: &str) {
        let mode = self.entry(path).map_or(0o644, |entry| entry.mode);
        self.create(path, FileKind::Regular, text, mode);
    }

    pub fn make_folder(&mut self, path: &str) {
        if !self.exists(path) {
            self.create(path, FileKind::Folder, "", 0o755);
        }
    }

    pub fn create(&mut self, path: &str, kind: FileKind, text: &str, mode: u32) {
        if !path.is_empty() && !self.exists(path) {
            self.make_folder(parent(path));
            self.touch(parent(path));
        }
        self.entries
            .insert(path.into(), Entry { kind, content: text.as_bytes().into(), mode, modified: self.now });
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        if let Some(entry) = self.entries.remove(from) {
            self.entries.insert(to.into(), entry);
            self.touch(parent(to));
        }
    }

    /// A folder goes with all that is in it.
    pub fn remove(&mut self, path: &str) {
        if self.entries.remove(path).is_some() {
            self.empty(path);
            self.touch(parent(path));
        }
    }

    pub fn empty(&mut self, folder: &str) {
        for path in self.below(folder) {
            self.entries.remove(path.as_str());
            self.touch(folder);
        }
    }

    pub fn mounts_below(&self, folder: &str) -> Vec<String> {
        let paths = self.mounts.iter().map(|mount| mount.path.clone());
        paths.filter(|path| Path::new(path).starts_with(folder)).collect()
    }

    pub fn unmount(&mut self, path: &str) -> Result<String, String> {
        let index = self.mounts.iter().position(|mount| mount.path == path).ok_or("umount: not mounted")?;
        if self.mounts[index].user.is_some()
            || self.mounts[index].is_stuck
            || self.mounts_below(path).len() > 1
        {
            return Err(format!("umount: {path}: target is busy."));
        }
        let source = self.mounts.remove(index).source;
        for file in self.below(path) {
            self.rename(&file, &file.replacen(path, &source, 1));
        }
        Ok(String::new())
    }

    fn touch(&mut self, path: &str) {
        if let Some(entry) = self.entries.get_mut(path) {
            entry.modified = self.now;
        }
    }
}
