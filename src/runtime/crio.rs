//! CRI-O: crio.conf, then its drop-ins, then the service's environment and flags.

use super::changed_keys::toml_values;
use super::descriptor::{Daemon, Descriptor};
use super::service_flag::{ServiceFlag, service_edit};
use super::toml_file::TomlFile;
use super::{
    Reading, RuntimeEdit, RuntimeFault, RuntimeFiles, Setting, Wanted, read_toml, registries, unreadable,
};
use crate::catalog::RuntimeTrait;
use crate::files::{FileError, Files};
use crate::finding::Source;
use crate::systemd::Service;
use crate::types::{CgroupDriver, Invalid, Runtime};

pub static DESCRIPTOR: Descriptor = Descriptor {
    cri: DAEMON,
    engine: None,
    image_folder: "/var/lib/containers",
    packages: &["cri-o"],
    cgroup_driver_key: "cgroup_manager in /etc/crio/crio.conf",
    pause_image_key: "pause_image in /etc/crio/crio.conf",
    is_cri_disabled: |_| false,
    read,
    edits,
    registry_files: registries::crio::files,
    woken: |_, _| Vec::new(),
    config_values: toml_values,
};

const DAEMON: Daemon = Daemon {
    unit: "crio",
    program: "crio",
    socket: "/var/run/crio/crio.sock",
    config_check: &["config"],
    has_config,
};

const MAIN_FILE: &str = "/etc/crio/crio.conf";
const DROP_INS: &str = "/etc/crio/crio.conf.d";
const HANDLERS: [&str; 3] = ["crio", "runtime", "runtimes"];

/// One option, in the three places that can set it.
struct CrioOption {
    keys: [&'static str; 3],
    variable: &'static str,
    flag: ServiceFlag,
}

const fn option(keys: [&'static str; 3], variable: &'static str, flag: &'static str) -> CrioOption {
    CrioOption { keys, variable, flag: ServiceFlag { program: DAEMON.program, flag, prefix: "" } }
}

const DRIVER: CrioOption =
    option(["crio", "runtime", "cgroup_manager"], "CONTAINER_CGROUP_MANAGER", "--cgroup-manager");
const CONMON_CGROUP: CrioOption =
    option(["crio", "runtime", "conmon_cgroup"], "CONTAINER_CONMON_CGROUP", "--conmon-cgroup");
const PAUSE_IMAGE: CrioOption =
    option(["crio", "image", "pause_image"], "CONTAINER_PAUSE_IMAGE", "--pause-image");
const LISTEN: CrioOption = option(["crio", "api", "listen"], "CONTAINER_LISTEN", "--listen");
const AUTH_FILE: CrioOption =
    option(["crio", "image", "global_auth_file"], "CONTAINER_GLOBAL_AUTH_FILE", "--global-auth-file");

/// The key and file that give CRI-O a file of passwords, if any do.
pub(super) fn auth_file_key(node: &dyn Files) -> Result<Option<String>, Invalid> {
    let setting = Config::load(node)?.get(&AUTH_FILE);
    Ok(if setting.value.is_some_and(|path| !path.is_empty()) { setting.key } else { None })
}

pub(super) fn drop_in_folder(node: &dyn Files) -> Result<String, Invalid> {
    match Config::load(node)?.folder {
        folder if folder.is_empty() => Err(Invalid::new(
            "CRI-O is started with no folder of drop-ins, where kubejoin would name its file of passwords.",
            "Take the empty --config-dir out of crio.service.",
        )),
        folder => Ok(folder),
    }
}

/// The socket that the unit or the config gives.
pub fn configured_socket(node: &dyn Files) -> Option<String> {
    Config::load(node).ok()?.get(&LISTEN).value
}

fn read(node: &RuntimeFiles<'_>) -> Result<Reading, Invalid> {
    let config = Config::load(node.files)?;
    let driver = config.cgroup_driver();
    let mut faults = Vec::new();
    if driver.value.is_none() {
        faults.push(RuntimeFault::unknown_driver(DRIVER.keys[2], config.source(&DRIVER)));
    }
    Ok(Reading { driver, pause_image: config.get(&PAUSE_IMAGE), faults, ..Reading::default() })
}

fn edits(node: &RuntimeFiles<'_>, wanted: Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid> {
    if !wanted.sets_driver_or_image() {
        return Ok(Vec::new());
    }
    let Wanted { version, driver, pause_image, removed_image, .. } = wanted;
    let mut config = Config::load(node.files)?;
    if let Some(driver) = driver.filter(|driver| config.cgroup_driver().value != Some(*driver)) {
        // With cgroupfs CRI-O refuses to start while conmon is in a systemd slice, which was the default.
        let follows =
            version.is_some_and(|version| Runtime::Crio.has(RuntimeTrait::ConmonFollowsDriver, version));
        let names_slice = config.get(&CONMON_CGROUP).value.is_some() || config.has_handler_in_own_slice();
        if driver == CgroupDriver::Cgroupfs && (!follows || names_slice) {
            // This beats the `monitor_cgroup` of every handler.
            config.set(&CONMON_CGROUP, "pod")?;
        }
        config.set(&DRIVER, &driver.to_string())?;
    }
    if let Some(image) = pause_image {
        config.set(&PAUSE_IMAGE, image)?;
    }
    if let Some(image) = removed_image {
        config.remove(&PAUSE_IMAGE, image)?;
    }
    let mut edits: Vec<_> = config.files.into_iter().filter_map(|file| file.into_edit(DAEMON.unit)).collect();
    if config.service_changed
        && let Some(service) = config.service
    {
        edits.push(service_edit(service)?);
    }
    Ok(edits)
}

/// Where CRI-O looks for its config. An empty path turns that part off.
struct ConfigPaths {
    main: String,
    folder: String,
}

impl ConfigPaths {
    fn of(service: Option<&Service>) -> Self {
        let given = |flags: [&str; 2], variable: &str| {
            let service = service?;
            let from_environment = service.variable(variable).map(|found| found.value.clone());
            flags.iter().find_map(|flag| service.flag(flag)).or(from_environment)
        };
        Self {
            main: given(["--config", "-c"], "CONTAINER_CONFIG").unwrap_or(MAIN_FILE.to_owned()),
            folder: given(["--config-dir", "-d"], "CONTAINER_CONFIG_DIR").unwrap_or(DROP_INS.to_owned()),
        }
    }
}

fn has_config(node: &dyn Files) -> Result<bool, FileError> {
    let ConfigPaths { main, folder } = ConfigPaths::of(Service::read(node, DAEMON.unit).known()?.as_ref());
    let has_main = !main.is_empty() && node.exists(&main)?;
    Ok(has_main || !folder.is_empty() && !node.list(&folder)?.is_empty())
}

struct Config {
    /// Later files win.
    files: Vec<TomlFile>,
    /// Which of them takes a key that none has.
    home: usize,
    folder: String,
    service: Option<Service>,
    service_changed: bool,
}

impl Config {
    fn load(node: &dyn Files) -> Result<Self, Invalid> {
        let service = Service::read(node, DAEMON.unit).known().map_err(unreadable)?;
        let ConfigPaths { main, folder } = ConfigPaths::of(service.as_ref());
        // CRI-O reads every file in the folder, whatever its name ends in.
        let mut paths =
            if folder.is_empty() { Vec::new() } else { node.walk(&folder).map_err(unreadable)? };
        let has_main = !main.is_empty() && node.exists(&main).map_err(unreadable)?;
        let home = if has_main || folder.is_empty() && !main.is_empty() {
            main
        } else {
            format!("{folder}/10-kubejoin.conf")
        };
        if !paths.contains(&home) {
            paths.insert(0, home.clone());
        }
        let read = |path: &String| read_toml(node, path)?.map_or_else(|| TomlFile::parse(path, ""), Ok);
        let files = paths.iter().map(read).collect::<Result<_, _>>()?;
        let home = paths.iter().position(|path| *path == home).unwrap_or(0);
        Ok(Self { files, home, folder, service, service_changed: false })
    }

    fn deciding(&self, option: &CrioOption) -> usize {
        self.files.iter().rposition(|file| file.get(&option.keys).is_some()).unwrap_or(self.home)
    }

    fn on_service(&self, option: &CrioOption) -> Option<Setting<String>> {
        let service = self.service.as_ref()?;
        let (value, name) = match option.flag.get(service) {
            Some(value) => (value, option.flag.flag),
            None => (service.variable(option.variable)?.value.clone(), option.variable),
        };
        Some(Setting::at(Some(value), name, &service.path))
    }

    fn get(&self, option: &CrioOption) -> Setting<String> {
        self.on_service(option).unwrap_or_else(|| {
            let file = &self.files[self.deciding(option)];
            let value = file.get(&option.keys).map(|item| item.as_str().unwrap_or_default().to_owned());
            Setting::at(value, option.keys[2], &file.path)
        })
    }

    fn cgroup_driver(&self) -> Setting<CgroupDriver> {
        let Setting { value, key, path } = self.get(&DRIVER);
        let value = value.map_or(Some(CgroupDriver::Systemd), |name| CgroupDriver::named_exactly(&name));
        Setting { value, key, path }
    }

    /// The line that decides an option.
    fn source(&self, option: &CrioOption) -> Source {
        if let Some(service) = &self.service {
            if option.flag.get(service).is_some() {
                return service.source();
            }
            if let Some(variable) = service.variable(option.variable) {
                return variable.source.clone();
            }
        }
        let file = &self.files[self.deciding(option)];
        Source::new(&file.path, file.line(&option.keys))
    }

    /// Whether a handler's `monitor_cgroup` is one that CRI-O refuses with cgroupfs.
    fn has_handler_in_own_slice(&self) -> bool {
        const FORGIVEN: [&str; 3] = ["", "pod", "system.slice"];
        let tables = self.files.iter().filter_map(|file| file.get(&HANDLERS)?.as_table_like());
        tables
            .flat_map(|handlers| handlers.iter())
            .filter_map(|(_, handler)| handler.get("monitor_cgroup")?.as_str())
            .any(|cgroup| !FORGIVEN.contains(&cgroup))
    }

    fn remove(&mut self, option: &CrioOption, value: &str) -> Result<(), Invalid> {
        let file = self.deciding(option);
        let is_on_service = self.on_service(option).is_some();
        self.service_changed |= is_on_service;
        match &mut self.service {
            Some(service) if is_on_service => option.flag.remove(service, value)?,
            _ => self.files[file].remove(&option.keys),
        }
        Ok(())
    }

    fn set(&mut self, option: &CrioOption, value: &str) -> Result<(), Invalid> {
        if self.get(option).value.as_deref() == Some(value) {
            return Ok(());
        }
        let file = self.deciding(option);
        let is_on_service = self.on_service(option).is_some();
        self.service_changed |= is_on_service;
        match &mut self.service {
            Some(service) if is_on_service => option.flag.set(service, value),
            _ => self.files[file].set(&option.keys, value),
        }
    }
}
