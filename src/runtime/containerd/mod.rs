//! containerd, whose versions read the same files differently.

mod config;
mod cri;
mod dormant;
mod edit;
mod faults;
mod files;
mod hosts;
mod plugin_names;
mod registry;

use config::{Config, highest_version};
use faults::Faults;
pub use plugin_names::long_name;
pub use registry::has_own_password;

use super::changed_keys::toml_values;
use super::descriptor::{Daemon, Descriptor};
use super::registries::{CONTAINERD_HOSTS, RegistryRefusal};
use super::toml_file::TomlFile;
use super::{
    DormantSetting, Harm, OtherHandler, Reading, RuntimeEdit, RuntimeFiles, Setting, Wanted, unreadable,
};
use crate::catalog::RuntimeTrait;
use crate::files::{Files, Seen};
use crate::systemd::Service;
use crate::types::{Invalid, Registries, Runtime, RuntimeVersion};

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
    registry_files,
    woken,
    config_values: toml_values,
};

const DAEMON: Daemon = Daemon {
    unit: "containerd",
    program: "containerd",
    socket: "/run/containerd/containerd.sock",
    config_check: &["config", "dump"],
    has_config: |node| node.exists(&files::main_path(node)?),
};

fn read(node: &RuntimeFiles<'_>) -> Result<Reading, Invalid> {
    let (files, versions) = load(node)?;
    let readings = versions.into_iter().map(|containerd| reading(Config { files: &files, containerd }));
    Ok(readings.reduce(|first, second| agreed(first, second, &files[0].path)).unwrap_or_default())
}

fn edits(node: &RuntimeFiles<'_>, wanted: Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid> {
    let Wanted { driver, pause_image, removed_image, registries, .. } = wanted;
    let sets_registries = !registries.options().is_empty();
    let (mut files, installed) = match load(node) {
        Err(_) if !wanted.sets_driver_or_image() && !sets_registries => return Ok(Vec::new()),
        loaded => loaded?,
    };
    if let Some(&containerd) = installed.first()
        && files.iter().any(registry::has_own_values)
    {
        let others = hosts::others_files(node.files, CONTAINERD_HOSTS).map_err(unreadable)?;
        for at in
            (Config { files: &files, containerd }).unwanted_registry_values(registries, !others.is_empty())
        {
            files[at.file].remove_with_header(&at.path());
        }
    }
    if let Some(image) = removed_image {
        edit::remove_pause_image(&mut files, image);
    }
    if driver.is_some() || pause_image.is_some() || sets_registries {
        files = edit::Wanted { driver, pause_image, registries, installed: &installed }.edited(files)?;
    }
    // If the run is cut short, long names in an import are ignored, but short ones under version 2 are fatal.
    Ok(files.into_iter().rev().filter_map(|file| file.into_edit(DAEMON.unit)).collect())
}

fn registry_files(node: &RuntimeFiles<'_>, wanted: &Registries) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
    let (files, installed) = load(node)?;
    let Some(&containerd) = installed.first() else { return Ok(Vec::new()) };
    hosts::files(node.files, Config { files: &files, containerd }, wanted)
}

pub fn files_with_passwords(node: &RuntimeFiles<'_>) -> Vec<String> {
    let files = load(node).map(|(files, _)| files).unwrap_or_default();
    files.into_iter().filter(|file| has_own_password(file.original_text())).map(|file| file.path).collect()
}

pub fn others_hosts_files(node: &RuntimeFiles<'_>) -> Vec<String> {
    let Ok((files, installed)) = load(node) else { return Vec::new() };
    let config = installed.first().map(|&containerd| Config { files: &files, containerd });
    let folders = config.filter(|config| config.reads_hosts()).map(Config::hosts_folders).unwrap_or_default();
    folders
        .into_iter()
        .flat_map(|folder| hosts::others_files(node.files, folder).unwrap_or_default())
        .collect()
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

/// The socket that the unit or the config gives.
pub fn configured_socket(node: &RuntimeFiles<'_>) -> Option<String> {
    const KEYS: [&[&str]; 2] =
        [&["plugins", "io.containerd.server.v1.grpc", "address"], &["grpc", "address"]];
    let service = Service::read(node.files, DAEMON.unit).known().ok()?;
    if let Some(address) = service.and_then(|service| service.flag("--address").or(service.flag("-a"))) {
        return Some(address);
    }
    let (files, _) = load(node).ok()?;
    let address_in =
        |file: &TomlFile| KEYS.iter().find_map(|keys| Some(file.get(keys)?.as_str()?.to_owned()));
    files.iter().rev().find_map(address_in)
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
    reading.unknown_snapshotter = config.unknown_snapshotter();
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
