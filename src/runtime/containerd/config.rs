//! Which tables of its files one version of containerd takes the CRI settings from.

use toml_edit::Item;

use super::plugin_names::{IMAGES_PLUGIN, LONG_NAME, RUNTIME_PLUGIN, SHORT_NAME};
use crate::catalog::RuntimeTrait;
use crate::runtime::toml_file::TomlFile;
use crate::types::{Runtime, RuntimeVersion};

pub const HANDLERS: [&str; 2] = ["containerd", "runtimes"];

/// The files, as one version of containerd reads them.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    pub files: &'a [TomlFile],
    pub containerd: RuntimeVersion,
}

/// A table or value in one of the files. It may not exist yet.
#[derive(Clone, PartialEq)]
pub struct Location {
    pub file: usize,
    pub keys: Vec<String>,
}

impl Location {
    pub fn new(file: usize, keys: &[&str]) -> Self {
        Self { file, keys: keys.iter().map(|key| (*key).to_owned()).collect() }
    }

    pub fn join(&self, keys: &[&str]) -> Self {
        Self::new(self.file, &[&self.path(), keys].concat())
    }

    pub fn path(&self) -> Vec<&str> {
        self.keys.iter().map(String::as_str).collect()
    }
}

/// The config version that a file declares, or 0.
pub fn declared_version(file: &TomlFile) -> i64 {
    file.get(&["version"]).and_then(Item::as_integer).unwrap_or(0)
}

pub fn highest_version(files: &[TomlFile]) -> i64 {
    files.iter().map(declared_version).max().unwrap_or(0)
}

impl<'a> Config<'a> {
    pub fn has(self, name: RuntimeTrait) -> bool {
        Runtime::Containerd.has(name, self.containerd)
    }

    pub fn is_1x(self) -> bool {
        !self.has(RuntimeTrait::ConfigVersion3)
    }

    /// The newest config version that this containerd knows.
    pub fn newest_version(self) -> i64 {
        2 + i64::from(!self.is_1x()) + i64::from(self.has(RuntimeTrait::ConfigVersion4))
    }

    /// The config version by which a file's CRI settings are read. Before 2.3 the last file to give one decides.
    fn version_for(self, file: usize) -> i64 {
        let last_from = |lowest| self.files.iter().map(declared_version).rfind(|version| *version >= lowest);
        if self.is_1x() {
            last_from(1).unwrap_or(1)
        } else if self.has(RuntimeTrait::MigratesEachFile) {
            declared_version(&self.files[file])
        } else {
            // A file below version 2 is raised to 3 without its CRI settings being moved.
            last_from(2).unwrap_or(3)
        }
    }

    /// Whether a file may call plugins by their short names.
    pub fn takes_short_names(self, file: usize) -> bool {
        (if self.is_1x() { self.version_for(file) } else { declared_version(&self.files[file]) }) < 2
    }

    /// The names under which a file's single CRI table of 1.x is obeyed.
    pub fn old_names(self, file: usize) -> &'static [&'static str] {
        match (self.is_1x(), self.takes_short_names(file)) {
            // Any older file is migrated, so those of version 3 are from 2.3.
            (false, _) if self.version_for(file) >= self.newest_version() => &[],
            (false, true) => &[SHORT_NAME, LONG_NAME],
            (true, true) => &[SHORT_NAME],
            (_, false) => &[LONG_NAME],
        }
    }

    /// The tables that count for a setting of the runtime plugin. A later one wins.
    pub fn runtime_tables(self, keys: &[&str]) -> Vec<Location> {
        self.tables(RUNTIME_PLUGIN, |old, new| self.overlaid(old, new, keys))
    }

    pub fn runtime_setting(self, keys: &[&str]) -> Option<Location> {
        self.find(&self.runtime_tables(keys), keys)
    }

    /// The same for the images plugin, where the old layout beats the new.
    pub fn image_tables(self, key: &str) -> Vec<Location> {
        self.tables(IMAGES_PLUGIN, |old, new| self.overlaid(new, old, &[key]))
    }

    /// Where a setting goes that no file has a table for.
    pub fn new_table(self, plugin: &str) -> Location {
        let is_old = self.is_1x() || declared_version(&self.files[0]) < 3;
        let old_name = self.old_names(0).last().copied().filter(|_| is_old);
        Location::new(0, &["plugins", old_name.unwrap_or(plugin)])
    }

    fn tables(
        self,
        plugin: &str,
        migrated: impl Fn(Vec<Location>, Vec<Location>) -> Vec<Location>,
    ) -> Vec<Location> {
        let named = |file, name| Some(Location::new(file, &["plugins", name])).filter(|at| self.is_set(at));
        let old =
            |file: &usize| self.old_names(*file).iter().filter_map(|name| named(*file, *name)).collect();
        let old = |files: &[usize]| files.iter().flat_map::<Vec<_>, _>(old).collect::<Vec<_>>();
        let files: Vec<usize> = (0..self.files.len()).collect();
        if self.is_1x() {
            // The last file with a table for the plugin replaces that whole table.
            return old(&files).pop().into_iter().collect();
        }
        let together = if self.has(RuntimeTrait::MigratesEachFile) { 1 } else { files.len() };
        let new = |files: &[usize]| files.iter().filter_map(|file| named(*file, plugin)).collect();
        files.chunks(together).flat_map(|files| migrated(old(files), new(files))).collect()
    }

    /// The two layouts do not merge below `whole`: if the winning one has it, the other's is dropped.
    fn overlaid(self, mut losing: Vec<Location>, winning: Vec<Location>, whole: &[&str]) -> Vec<Location> {
        if self.find(&winning, whole).is_some() {
            losing.retain(|table| !self.is_set(&table.join(whole)));
        }
        [losing, winning].concat()
    }

    /// Where the value for `keys` that counts is written.
    pub fn find(self, tables: &[Location], keys: &[&str]) -> Option<Location> {
        tables.iter().map(|table| table.join(keys)).rfind(|at| self.is_set(at))
    }

    pub fn get(self, at: &Location) -> Option<&'a Item> {
        self.files[at.file].get(&at.path())
    }

    pub fn is_set(self, at: &Location) -> bool {
        self.get(at).is_some()
    }

    pub fn text(self, at: &Location) -> Option<&'a str> {
        self.get(at)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn is_true(self, at: &Location) -> bool {
        self.get(at).and_then(Item::as_bool) == Some(true)
    }

    /// The keys of a table.
    pub fn keys(self, at: &Location) -> Vec<&'a str> {
        let entries = self.get(at).and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
        entries.map(|(key, _)| key).collect()
    }
}
