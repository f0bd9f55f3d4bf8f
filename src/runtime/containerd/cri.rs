//! The CRI plugin's handlers and pause image.

use std::collections::BTreeSet;

use toml_edit::{Item, Value};

use super::config::{Config, HANDLERS, Location, declared_version};
use super::plugin_names::{IMAGES_PLUGIN, RUNTIME_PLUGIN, long_name};
use crate::catalog::RuntimeTrait;
use crate::finding::Source;
use crate::runtime::Setting;
use crate::types::CgroupDriver;

pub const RUNC: &str = "runc";
pub const RUNC_SHIM: &str = "io.containerd.runc.v2";
/// The shim that 1.x deprecated. It takes its driver from `OLD_DRIVER_KEY`, which no other shim accepts.
pub const OLD_SHIM: &str = "io.containerd.runtime.v1.linux";
pub const OLD_DRIVER_KEY: &str = "systemd_cgroup";
pub const DEFAULT_NAME: [&str; 2] = ["containerd", "default_runtime_name"];
/// Go's TOML readers match all of these to the one field.
pub const DRIVER_KEYS: [&str; 3] = ["SystemdCgroup", "systemdCgroup", "systemdcgroup"];
const OLD_IMAGE_KEY: &str = "sandbox_image";

/// What a RuntimeClass names: one entry of `runtimes`.
pub struct Handler {
    pub name: String,
    pub is_default: bool,
    /// Its tables in the files. The built-in `runc` can have none.
    pub tables: Vec<Location>,
    /// Where a new key of it goes.
    pub home: Location,
    pub shim: Option<String>,
    pub runs_runc: bool,
    pub driver: Option<CgroupDriver>,
    pub driver_at: Location,
}

impl Config<'_> {
    pub fn handlers(self) -> Vec<Handler> {
        let (plugins, default) = (self.runtime_tables(&HANDLERS), self.default_name());
        let mut names: BTreeSet<_> =
            plugins.iter().flat_map(|table| self.keys(&table.join(&HANDLERS))).collect();
        if self.find(&plugins, &HANDLERS).is_none() || !self.has(RuntimeTrait::HandlersReplaceRunc) {
            names.insert(RUNC);
        }
        // In 1.x the deprecated `default_runtime` table beats the named handler, once it has a type.
        let deprecated = self
            .runtime_setting(&["containerd", "default_runtime"])
            .filter(|table| self.is_1x() && self.text(&table.join(&["runtime_type"])).is_some());
        let named = |name: &str| {
            let tables = plugins.iter().map(|table| table.join(&HANDLERS).join(&[name]));
            let is_default = deprecated.is_none() && name == default;
            self.handler(name, is_default, tables.filter(|table| self.is_set(table)).collect())
        };
        let deprecated = deprecated.iter().map(|table| self.handler("default", true, vec![table.clone()]));
        names.into_iter().map(named).chain(deprecated).collect()
    }

    pub fn default_name(self) -> String {
        self.runtime_setting(&DEFAULT_NAME).map_or(RUNC, |at| self.text(&at).unwrap_or_default()).to_owned()
    }

    /// Where the table of a handler goes that has none.
    pub fn new_handler(self, name: &str) -> Location {
        let plugins = self.runtime_tables(&HANDLERS);
        let home = || self.home(&plugins, RUNTIME_PLUGIN).join(&HANDLERS);
        self.find(&plugins, &HANDLERS).unwrap_or_else(home).join(&[name])
    }

    /// 1.x reads one table only. In 2.x any will do, and the main file is the least likely to be another's.
    pub(super) fn home(self, tables: &[Location], plugin: &str) -> Location {
        // Under version 3, only some versions of 2.x read the old table.
        let is_lasting = |table: &Location| table.keys[1] == plugin || declared_version(&self.files[0]) < 3;
        let usable = tables.iter().rfind(|table| self.is_1x() || table.file == 0 && is_lasting(table));
        usable.cloned().unwrap_or_else(|| self.new_table(plugin))
    }

    fn handler(self, name: &str, is_default: bool, tables: Vec<Location>) -> Handler {
        let home = tables.last().cloned().unwrap_or_else(|| self.new_handler(name));
        let shim = match self.find(&tables, &["runtime_type"]) {
            Some(at) => self.text(&at),
            // In 1.x a table for runc starts out empty, and in 2.x from the built-in one.
            None => (name == RUNC && (tables.is_empty() || !self.is_1x())).then_some(RUNC_SHIM),
        };
        let option = |key| self.find(&tables, &["options", key]);
        let written = DRIVER_KEYS.into_iter().find_map(option);
        let has_old_shim = self.is_1x() && shim == Some(OLD_SHIM);
        let runs_runc = match shim {
            Some(shim) => has_old_shim || shim.starts_with("io.containerd.runc."),
            None => name == RUNC || written.is_some() || option("BinaryName").is_some(),
        };
        let driver_at = if has_old_shim {
            Location::new(home.file, &home.path()[..2]).join(&[OLD_DRIVER_KEY])
        } else {
            written.unwrap_or_else(|| home.join(&["options", DRIVER_KEYS[0]]))
        };
        let is_systemd = self.get(&driver_at).map_or(runs_runc.then_some(false), Item::as_bool);
        let driver = is_systemd.map(|is| if is { CgroupDriver::Systemd } else { CgroupDriver::Cgroupfs });
        let (name, shim) = (name.to_owned(), shim.map(str::to_owned));
        Handler { name, is_default, tables, home, shim, runs_runc, driver, driver_at }
    }

    pub fn driver_of(self, handler: &Handler) -> Setting<CgroupDriver> {
        let at = &handler.driver_at;
        Setting::at(handler.driver, &at.keys[at.keys.len() - 1], &self.files[at.file].path)
    }

    /// The values to write for a handler to have this driver.
    pub fn driver_values(self, handler: &Handler, driver: CgroupDriver) -> Vec<(Location, Value)> {
        let mut values = Vec::new();
        if handler.driver != Some(driver) {
            // Without its type, no pod would start under 1.x.
            if self.find(&handler.tables, &["runtime_type"]).is_none() {
                values.push((handler.home.join(&["runtime_type"]), RUNC_SHIM.into()));
            }
            values.push((handler.driver_at.clone(), (driver == CgroupDriver::Systemd).into()));
        }
        values
    }

    /// Where the pause image is, or would count.
    pub fn pause_image_at(self) -> Location {
        let in_table = |table: &Location| match table.keys[1].as_str() {
            IMAGES_PLUGIN => table.join(&["pinned_images", "sandbox"]),
            _ => table.join(&[OLD_IMAGE_KEY]),
        };
        let tables = self.image_tables(OLD_IMAGE_KEY);
        let written = tables.iter().map(in_table).rfind(|at| self.is_set(at));
        written.unwrap_or_else(|| in_table(&self.home(&tables, IMAGES_PLUGIN)))
    }

    /// The CRI plugin does not load without its snapshotter, and `config dump` does not look for it.
    pub fn unknown_snapshotter(self) -> Option<Source> {
        let tables = self.image_tables("snapshotter");
        let at = self
            .find(&tables, &["containerd", "snapshotter"])
            .or_else(|| self.find(&tables, &["snapshotter"]))?;
        let name = self.text(&at)?;
        let is_known = long_name(name).contains(".snapshotter.")
            || self.files.iter().any(|file| file.get(&["proxy_plugins", name]).is_some());
        let file = &self.files[at.file];
        (!is_known).then(|| Source::new(&file.path, file.line(&at.path())))
    }

    pub fn pause_image(self) -> Setting<String> {
        let at = self.pause_image_at();
        Setting::at(self.text(&at).map(str::to_owned), &at.keys[2..].join("."), &self.files[at.file].path)
    }
}
