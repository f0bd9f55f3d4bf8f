//! The CRI plugin's settings, as one generation of containerd merges them from its files.

use toml_edit::Item;

use crate::runtime::Setting;
use crate::runtime::toml_file::TomlFile;
use crate::types::{CgroupDriver, Invalid};

pub const SHORT_NAME: &str = "cri";
pub const LONG_NAME: &str = "io.containerd.grpc.v1.cri";
pub const RUNTIME_PLUGIN: &str = "io.containerd.cri.v1.runtime";
pub const IMAGES_PLUGIN: &str = "io.containerd.cri.v1.images";

const RUNC: &str = "io.containerd.runc.v2";
/// The shim that 1.x deprecated. It takes its driver from `OLD_DRIVER_KEY`, which no other shim accepts.
const OLD_SHIM: &str = "io.containerd.runtime.v1.linux";
const OLD_DRIVER_KEY: &str = "systemd_cgroup";
/// Go's TOML readers match all of these to the one field.
const DRIVER_KEYS: [&str; 3] = ["SystemdCgroup", "systemdCgroup", "systemdcgroup"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    /// The last file with a section for a plugin replaces that whole section.
    One,
    /// Files merge key by key.
    Two,
}

/// The config version that the files declare. Without one it is 1.
pub fn config_version(files: &[TomlFile]) -> i64 {
    files.iter().filter_map(|file| file.get(&["version"])?.as_integer()).max().unwrap_or(1)
}

pub struct Cri<'a> {
    files: &'a mut [TomlFile],
    generation: Generation,
    runtime_plugin: &'static str,
    images_plugin: &'static str,
    image_keys: &'static [&'static str],
}

impl<'a> Cri<'a> {
    pub fn new(files: &'a mut [TomlFile], generation: Generation) -> Result<Self, Invalid> {
        let having = |plugin| files.iter().filter(move |file| file.get(&["plugins", plugin]).is_some());
        let version = config_version(files);
        let plugin = match version {
            3.. => RUNTIME_PLUGIN,
            2 => LONG_NAME,
            // In version 1, containerd 1.x ignores the long name, and 2.x takes either.
            _ if generation == Generation::Two && having(LONG_NAME).next().is_some() => LONG_NAME,
            _ => SHORT_NAME,
        };
        // Which of two layouts wins has changed between releases of 2.x.
        let is_older = |file: &&TomlFile| config_version(std::slice::from_ref(file)) < version;
        let older = match plugin {
            RUNTIME_PLUGIN => having(SHORT_NAME).chain(having(LONG_NAME)).find(is_older),
            LONG_NAME => having(SHORT_NAME).next(),
            _ => None,
        };
        if let Some(file) = older {
            let name = if file.get(&["plugins", SHORT_NAME]).is_some() { SHORT_NAME } else { LONG_NAME };
            let problem = "the CRI plugin is set up in the layouts of two config versions";
            return Err(file.fault(
                &["plugins", name],
                problem,
                "Give every file the same version and layout",
            ));
        }
        let (images_plugin, image_keys): (_, &[_]) = match version {
            3.. => (IMAGES_PLUGIN, &["pinned_images", "sandbox"]),
            _ => (plugin, &["sandbox_image"]),
        };
        Ok(Self { files, generation, runtime_plugin: plugin, images_plugin, image_keys })
    }

    pub fn pause_image(&self) -> Setting<String> {
        let keys = self.image_path();
        let image = self.get(&keys).and_then(Item::as_str).map(str::to_owned);
        Setting::at(image, &self.image_keys.join("."), &self.files[self.deciding(&keys)].path)
    }

    pub fn set_pause_image(&mut self, image: &str) -> Result<(), Invalid> {
        let keys = self.image_path();
        if self.get(&keys).and_then(Item::as_str) == Some(image) {
            return Ok(());
        }
        self.files[self.deciding(&keys)].set(&keys, image)
    }

    pub fn cgroup_driver(&self) -> Setting<CgroupDriver> {
        let name = self.runtime_name();
        let keys = self.driver_path(&name);
        let is_systemd = match self.get(&keys) {
            _ if self.has_stray_old_key(&name) => None,
            Some(item) => item.as_bool(),
            None => self.runs_runc(&name).then_some(false),
        };
        let driver = is_systemd.map(|is| if is { CgroupDriver::Systemd } else { CgroupDriver::Cgroupfs });
        Setting::at(driver, keys[keys.len() - 1], &self.files[self.deciding(&keys)].path)
    }

    pub fn set_cgroup_driver(&mut self, driver: CgroupDriver) -> Result<(), Invalid> {
        if self.cgroup_driver().value == Some(driver) {
            return Ok(());
        }
        let name = self.runtime_name();
        let (keys, shim_keys) = (self.driver_path(&name), self.in_runtime(&name, &["runtime_type"]));
        if self.get(&keys).is_none() && !self.runs_runc(&name) {
            let keys = self.in_plugin(&["containerd", "default_runtime_name"]);
            let problem = "the default runtime does not use runc's shim, so its cgroup option is not known";
            return Err(self.files[self.deciding(&keys)].fault(&keys, problem, "Set its driver yourself"));
        }
        let file = self.deciding(&keys);
        if self.has_stray_old_key(&name) {
            self.files[file].set(&self.in_plugin(&[OLD_DRIVER_KEY]), false)?;
        }
        // A runtime's table replaces the built-in one, so without its type no pod would start.
        if self.shim(&name).is_none() {
            self.files[file].set(&shim_keys, RUNC)?;
        }
        self.files[file].set(&keys, driver == CgroupDriver::Systemd)
    }

    /// The file whose value for `keys` counts, or would count if it had one.
    fn deciding(&self, keys: &[&str]) -> usize {
        let keys = if self.generation == Generation::One { &keys[..2] } else { keys };
        self.files.iter().rposition(|file| file.get(keys).is_some()).unwrap_or(0)
    }

    fn get(&self, keys: &[&str]) -> Option<&Item> {
        self.files[self.deciding(keys)].get(keys)
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?.as_str().filter(|text| !text.is_empty())
    }

    fn image_path(&self) -> Vec<&'static str> {
        [&["plugins", self.images_plugin], self.image_keys].concat()
    }

    fn in_plugin<'k>(&self, keys: &[&'k str]) -> Vec<&'k str> {
        [&["plugins", self.runtime_plugin], keys].concat()
    }

    fn runtime_name(&self) -> String {
        self.text(&self.in_plugin(&["containerd", "default_runtime_name"])).unwrap_or("runc").to_owned()
    }

    /// In 1.x the deprecated `default_runtime` table beats the named runtime, once it has a type.
    fn in_runtime<'k>(&self, name: &'k str, keys: &[&'k str]) -> Vec<&'k str> {
        let old_type = self.text(&self.in_plugin(&["containerd", "default_runtime", "runtime_type"]));
        let table: &[&str] = match (self.generation, old_type) {
            (Generation::One, Some(_)) => &["containerd", "default_runtime"],
            _ => &["containerd", "runtimes", name],
        };
        self.in_plugin(&[table, keys].concat())
    }

    fn shim(&self, name: &str) -> Option<&str> {
        self.text(&self.in_runtime(name, &["runtime_type"]))
    }

    fn runs_runc(&self, name: &str) -> bool {
        self.shim(name)
            .map_or(name == "runc", |shim| shim == OLD_SHIM || shim.starts_with("io.containerd.runc."))
    }

    /// Whether the old key is on for another shim, which stops the CRI plugin of 1.x from loading.
    fn has_stray_old_key(&self, name: &str) -> bool {
        let is_on = self.get(&self.in_plugin(&[OLD_DRIVER_KEY])).and_then(Item::as_bool) == Some(true);
        is_on && self.generation == Generation::One && self.shim(name) != Some(OLD_SHIM)
    }

    fn driver_path<'k>(&self, name: &'k str) -> Vec<&'k str> {
        if self.shim(name) == Some(OLD_SHIM) {
            return self.in_plugin(&[OLD_DRIVER_KEY]);
        }
        let path = |key| self.in_runtime(name, &["options", key]);
        let written = DRIVER_KEYS.into_iter().map(path).find(|keys| self.get(keys).is_some());
        written.unwrap_or_else(|| path(DRIVER_KEYS[0]))
    }
}
