//! containerd, whose versions read the same files differently.

mod config;
mod cri;
mod dormant;
mod edit;
mod faults;
mod files;
mod plugin_names;

use config::{Config, highest_version};
use faults::Faults;
pub use plugin_names::long_name;

use super::changed_keys::toml_values;
use super::descriptor::{Daemon, Descriptor};
use super::toml_file::TomlFile;
use super::{DormantSetting, Harm, OtherHandler, Reading, RuntimeEdit, RuntimeFiles, Setting, Wanted};
use crate::catalog::RuntimeTrait;
use crate::files::{Files, Seen};
use crate::types::{Invalid, Runtime, RuntimeVersion};

pub static DESCRIPTOR: Descriptor = Descriptor {
    cri: DAEMON,
    engine: None,
    image_folder: "/var/lib/containerd",
    packages: &["containerd.io", "containerd", "moby-containerd"],
    cgroup_driver_key: "SystemdCgroup in /etc/containerd/config.toml",
    pause_image_key: "sandbox_image (pinned_images.sandbox in config version 3) in /etc/containerd/config.toml",
    is_cri_disabled,
    read,
    edits,
    woken,
    config_values: toml_values,
};

const DAEMON: Daemon = Daemon {
    unit: "containerd",
    program: "containerd",
    socket: "/run/containerd/containerd.sock",
    has_config: |node| node.exists(&files::main_path(node)?),
};

fn read(node: &RuntimeFiles<'_>) -> Result<Reading, Invalid> {
    let (files, versions) = load(node)?;
    let readings = versions.into_iter().map(|containerd| reading(Config { files: &files, containerd }));
    Ok(readings.reduce(|first, second| agreed(first, second, &files[0].path)).unwrap_or_default())
}

fn edits(node: &RuntimeFiles<'_>, wanted: Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid> {
    let Wanted { driver, pause_image, removed_image, .. } = wanted;
    let (mut files, installed) = load(node)?;
    if let Some(image) = removed_image {
        edit::remove_pause_image(&mut files, image);
    }
    if driver.is_some() || pause_image.is_some() {
        files = edit::Wanted { driver, pause_image, installed: &installed }.edited(files)?;
    }
    // If the run is cut short, long names in an import are ignored, but short ones under version 2 are fatal.
    Ok(files.into_iter().rev().filter_map(|file| file.into_edit(DAEMON.unit)).collect())
}

fn woken(before: &RuntimeFiles<'_>, after: &RuntimeFiles<'_>) -> Vec<DormantSetting> {
    let (Ok((old, installed)), Ok((new, _))) = (load(before), load(after)) else { return Vec::new() };
    // Where the version is not known, files without one are most likely the oldest's.
    let Some(&containerd) = installed.first() else { return Vec::new() };
    let before = Config { files: &old, containerd };
    // A containerd that does not start with its files runs no pods with other settings.
    if Faults::of(before).found.iter().any(|fault| fault.harm == Harm::NoDaemon) {
        return Vec::new();
    }
    dormant::woken(before, Config { files: &new, containerd })
}

/// Whether the config switches the CRI plugin off, as the one in Docker's package does.
fn is_cri_disabled(node: &dyn Files) -> bool {
    let disables = |file: &TomlFile| file.strings(plugin_names::DISABLED).any(plugin_names::is_cri);
    files::load(node, true).is_ok_and(|files| files.iter().any(disables))
}

fn reading(config: Config<'_>) -> Reading {
    let faults = Faults::of(config).found;
    if faults.iter().any(|fault| fault.harm.stops_cri()) {
        return Reading { faults, ..Reading::default() };
    }
    let mut reading = Reading { pause_image: config.pause_image(), faults, ..Reading::default() };
    for handler in config.handlers() {
        let setting = config.driver_of(&handler);
        if handler.is_default {
            reading.driver = setting;
        } else if let Some((driver, key)) = setting.value.zip(setting.key)
            && !handler.tables.is_empty()
        {
            reading.other_handlers.push(OtherHandler { name: handler.name, driver, key });
        }
    }
    reading
}

/// One version for each way of reading a config: late 1.x, the first 2.x, and 2.x once it migrates each file.
fn representative_versions() -> impl Iterator<Item = RuntimeVersion> {
    [RuntimeTrait::RefusesNewerConfig, RuntimeTrait::ConfigVersion3, RuntimeTrait::MigratesEachFile]
        .into_iter()
        .filter_map(|name| Runtime::Containerd.last_gained(name))
}

/// The files, and each version that may be the one to read them.
fn load(node: &RuntimeFiles<'_>) -> Result<(Vec<TomlFile>, Vec<RuntimeVersion>), Invalid> {
    if let Seen::Present(version) = node.versions.containerd {
        let relative_globs = Runtime::Containerd.has(RuntimeTrait::RelativeImportGlobs, version);
        return Ok((files::load(node.files, relative_globs)?, vec![version]));
    }
    let files = files::load(node.files, true)?;
    let knows_them = |containerd: &RuntimeVersion| {
        Config { files: &files, containerd: *containerd }.newest_version() >= highest_version(&files)
    };
    let (fitting, others): (Vec<_>, _) = representative_versions().partition(knows_them);
    Ok((files, if fitting.is_empty() { others.last().into_iter().copied().collect() } else { fitting }))
}

/// Only what both readings give is known.
fn agreed(mut first: Reading, second: Reading, path: &str) -> Reading {
    let mut faults = first.faults.iter().chain(&second.faults);
    let disputed = faults.find(|fault| !first.faults.contains(fault) || !second.faults.contains(fault));
    let values_differ =
        first.driver.value != second.driver.value || first.pause_image.value != second.pause_image.value;
    let doubt = match disputed {
        Some(fault) => Some(format!("with some versions this holds: {fault}")),
        None => values_differ.then(|| format!("its versions read {path} differently.")),
    };
    first.faults.retain(|fault| second.faults.contains(fault));
    first.other_handlers.retain(|handler| second.other_handlers.contains(handler));
    let doubt = doubt.map(|doubt| format!("The runtime_version of containerd is not known, and {doubt}"));
    Reading {
        driver: agree(first.driver, second.driver),
        pause_image: agree(first.pause_image, second.pause_image),
        doubt: first.doubt.or(doubt),
        ..first
    }
}

fn agree<T: PartialEq>(first: Setting<T>, second: Setting<T>) -> Setting<T> {
    if first.value == second.value { first } else { Setting { value: None, ..first } }
}
