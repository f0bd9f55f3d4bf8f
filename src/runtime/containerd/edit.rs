//! Changes containerd's files so that the installed version, and each later one, reads the wanted values.

use toml_edit::Value;

use super::config::{Config, Location, declared_version, highest_version};
use super::cri::DEFAULT_NAME;
use super::faults::Faults;
use super::plugin_names::{DISABLED, LISTS, is_cri, long_name};
use super::representative_versions;
use crate::runtime::toml_file::TomlFile;
use crate::runtime::{RuntimeFault, fault};
use crate::types::{CgroupDriver, Invalid, Registries, RuntimeVersion};

pub struct Wanted<'a> {
    pub driver: Option<CgroupDriver>,
    pub pause_image: Option<&'a str>,
    pub registries: &'a Registries,
    /// Each version that the node may have, oldest first.
    pub installed: &'a [RuntimeVersion],
}

impl Wanted<'_> {
    pub fn edited(&self, found: Vec<TomlFile>) -> Result<Vec<TomlFile>, Invalid> {
        let faults = self.faults(&found);
        if !faults.iter().any(|fault| fault.is_repairable) && self.is_met_from_now_on(&found) {
            return Ok(found);
        }
        let mut files = found;
        to_version_2(&mut files)?;
        self.set_from_now_on(&mut files)?;
        // A table that was ignored until now can be broken, and two versions can want opposite edits.
        let is_new =
            |new: &RuntimeFault| faults.iter().all(|old| old.is_repairable || old.problem != new.problem);
        if let Some(new) =
            self.faults(&files).into_iter().find(|new| new.harm.stops_all_pods() && is_new(new))
        {
            let problem = format!("{}, so after the edit {}", new.problem, new.harm);
            return Err(fault(&new.source.file, new.source.line, &problem, &new.remedy));
        }
        let is_unmet = |containerd: &RuntimeVersion| {
            !self.values(Config { files: &files, containerd: *containerd }, true).is_empty()
        };
        if self.installed.iter().any(is_unmet) {
            let problem = "no edit of these files suits every version of containerd that the node may have";
            return Err(files[0].fault(&["version"], problem, "Give every file the same version and layout"));
        }
        Ok(files)
    }

    fn faults(&self, files: &[TomlFile]) -> Vec<RuntimeFault> {
        let of = |containerd: &RuntimeVersion| Faults::of(Config { files, containerd: *containerd }).found;
        self.installed.iter().flat_map(of).collect()
    }

    fn is_met_from_now_on(&self, files: &[TomlFile]) -> bool {
        let mut trial = files.to_vec();
        self.set_from_now_on(&mut trial).is_ok()
            && trial.iter().map(TomlFile::edits).eq(files.iter().map(TomlFile::edits))
    }

    fn set_from_now_on(&self, files: &mut [TomlFile]) -> Result<(), Invalid> {
        for &containerd in self.installed {
            set_all(Faults::of(Config { files, containerd }).repairs, files)?;
            self.check_default(Config { files, containerd })?;
            set_all(self.values(Config { files, containerd }, true), files)?;
        }
        for containerd in representative_versions().filter(|later| Some(later) > self.installed.last()) {
            set_all(self.values(Config { files, containerd }, false), files)?;
        }
        Ok(())
    }

    fn check_default(&self, config: Config<'_>) -> Result<(), Invalid> {
        let handlers = config.handlers();
        let mut default = handlers.iter().filter(|handler| handler.is_default && handler.shim.is_some());
        match default.find(|handler| !handler.runs_runc && !config.is_set(&handler.driver_at)) {
            Some(handler) if self.driver.is_some() => {
                let at = config.runtime_setting(&DEFAULT_NAME).unwrap_or_else(|| handler.home.clone());
                let problem =
                    "the default runtime does not use runc's shim, so its cgroup option is not known";
                Err(config.files[at.file].fault(&at.path(), problem, "Set its driver yourself"))
            }
            _ => Ok(()),
        }
    }

    /// What is still to be written. A later version gets no table for a spare built-in handler of its own.
    fn values(&self, config: Config<'_>, is_installed: bool) -> Vec<(Location, Value)> {
        let image = self.pause_image.filter(|image| config.pause_image().value.as_deref() != Some(image));
        let mut values = Vec::from_iter(image.map(|image| (config.pause_image_at(), image.into())));
        if is_installed {
            values.extend(config.registry_values(self.registries));
        }
        for handler in config.handlers() {
            let has_driver = handler.runs_runc || config.is_set(&handler.driver_at);
            let counts = is_installed || handler.is_default || !handler.tables.is_empty();
            if let Some(driver) = self.driver.filter(|_| has_driver && counts) {
                values.extend(config.driver_values(&handler, driver));
            }
        }
        values
    }
}

/// Takes the image out of each place where some version of containerd would read it.
pub fn remove_pause_image(files: &mut [TomlFile], image: &str) {
    for containerd in representative_versions() {
        loop {
            let config = Config { files, containerd };
            let at = config.pause_image_at();
            if config.text(&at) != Some(image) {
                break;
            }
            files[at.file].remove(&at.path());
        }
    }
}

fn set_all(values: Vec<(Location, Value)>, files: &mut [TomlFile]) -> Result<(), Invalid> {
    values.into_iter().try_for_each(|(at, value)| files[at.file].set(&at.path(), value))
}

/// Enables CRI, and moves a config below version 3 to the one form that 1.x and 2.x read alike.
fn to_version_2(files: &mut [TomlFile]) -> Result<(), Invalid> {
    let is_below_3 = highest_version(files) < 3;
    for (index, file) in files.iter_mut().enumerate() {
        for list in LISTS {
            file.replace_strings(list, |name| (list != DISABLED || !is_cri(name)).then(|| long_name(name)));
        }
        if is_below_3 {
            file.rename_keys("plugins", long_name).map_err(|name| {
                let problem = "a plugin is set up in the layouts of two config versions";
                file.fault(
                    &["plugins", &name],
                    problem,
                    &format!("Move this table into {:?}", long_name(&name)),
                )
            })?;
            // An import with no version has that of the main file.
            if declared_version(file) < 2 && (index == 0 || file.get(&["version"]).is_some()) {
                file.set(&["version"], 2)?;
            }
        }
    }
    Ok(())
}
