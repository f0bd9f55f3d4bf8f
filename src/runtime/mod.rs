//! The container runtime's settings: what its files say, and the edits that change them.

mod changed_keys;
mod config_fault;
mod containerd;
mod crio;
mod daemon_json;
mod descriptor;
mod detect;
mod docker;
mod join_socket;
mod read_only;
mod registries;
mod service_flag;
mod toml_file;
mod unparsed;

pub use changed_keys::changed_keys;
pub use config_fault::{Harm, RuntimeFault};
pub use containerd::has_own_password;
pub use descriptor::{config_check, dependent_service, process_name, restart_rank};
pub use registries::docker::{
    has_live_restore, has_mirrors as has_docker_mirrors, wanted_mirrors as docker_mirrors,
};
pub use registries::{
    host_folder, is_registry_file, own_registry_files, registry_file_mode, replaced_proxy_variables,
    without_registry_passwords,
};

use serde_json::Value as Json;

use crate::files::{FileError, Files, Seen};
use crate::finding::Source;
use crate::node::KUBELET;
use crate::types::{CgroupDriver, Invalid, Registries, Runtime, RuntimeVersion};

/// What the runtimes of a node are judged from.
pub struct RuntimeFiles<'a> {
    pub files: &'a dyn Files,
    /// Under `--root`, any file stands for a socket.
    pub is_live: bool,
    pub versions: &'a RuntimeVersions,
}

pub struct RuntimeVersions {
    /// The installed one, which reads the files at its next start.
    pub containerd: Seen<RuntimeVersion>,
}

/// A value that could not be read is `None`. Each `_key` names the key and the file to change.
pub struct RuntimeConfig {
    pub cgroup_driver: Option<CgroupDriver>,
    pub cgroup_driver_key: String,
    pub pause_image: Option<String>,
    pub pause_image_key: String,
    /// The files that give those two values.
    pub sources: Vec<String>,
    pub other_handlers: Vec<OtherHandler>,
    pub faults: Vec<RuntimeFault>,
    /// Where containerd is given a snapshotter that only a build of its own could have.
    pub unknown_snapshotter: Option<Source>,
    /// Why its files could not be read, or not for certain.
    pub problem: Option<String>,
}

/// A handler of containerd that only pods with its RuntimeClass use.
#[derive(PartialEq)]
pub struct OtherHandler {
    pub name: String,
    pub driver: CgroupDriver,
    pub key: String,
}

/// A file's whole new content, and the service to restart for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeEdit {
    pub path: String,
    pub content: String,
    /// `None` for a file that is read at each pull.
    pub service: Option<&'static str>,
    pub daemon_reload: bool,
    /// Whether the service reads it again at `systemctl reload`.
    pub only_reload: bool,
}

impl RuntimeEdit {
    fn at_once(path: &str, content: String) -> Self {
        Self { path: path.to_owned(), content, service: None, daemon_reload: false, only_reload: false }
    }

    fn with_restart(path: &str, content: String, service: &'static str) -> Self {
        Self { service: Some(service), ..Self::at_once(path, content) }
    }
}

/// Something in a runtime's files that has no effect as they stand.
pub struct DormantSetting {
    pub name: String,
    pub source: Source,
    /// Its value, if it is the pause image.
    pub pause_image: Option<String>,
}

/// What a runtime's files are to say. `None` is left as it is.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The version of the daemon that serves CRI, if it is known.
    pub version: Option<RuntimeVersion>,
    pub driver: Option<CgroupDriver>,
    /// Under dockershim it is the kubelet's own setting, so do not ask for it there.
    pub pause_image: Option<&'a str>,
    /// A pause image that is to leave the files.
    pub removed_image: Option<&'a str>,
    /// What kubejoin has set, and these lack, is taken out.
    pub registries: &'a Registries,
    /// The lists of mirrors that kubejoin may have left in Docker's daemon.json.
    pub own_mirrors: &'a [Json],
}

impl Wanted<'_> {
    fn sets_driver_or_image(&self) -> bool {
        self.driver.is_some() || self.pause_image.is_some() || self.removed_image.is_some()
    }
}

/// A value, and the key and file that decide it.
struct Setting<T> {
    value: Option<T>,
    key: Option<String>,
    path: Option<String>,
}

/// What a runtime's files say. By default nothing is known.
#[derive(Default)]
struct Reading {
    driver: Setting<CgroupDriver>,
    pause_image: Setting<String>,
    other_handlers: Vec<OtherHandler>,
    faults: Vec<RuntimeFault>,
    unknown_snapshotter: Option<Source>,
    /// Why something is left out.
    doubt: Option<String>,
}

impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self { value: None, key: None, path: None }
    }
}

impl<T> Setting<T> {
    fn at(value: Option<T>, key: &str, path: &str) -> Self {
        Self { value, key: Some(format!("{key} in {path}")), path: Some(path.to_owned()) }
    }
}

impl RuntimeFiles<'_> {
    /// What the runtime's files say. It may not have been restarted since they changed.
    pub fn config(&self, runtime: Runtime) -> RuntimeConfig {
        let descriptor = runtime.descriptor();
        let reading = match self.has(runtime) {
            Ok(true) => (descriptor.read)(self),
            Ok(false) => Ok(Reading::default()),
            Err(failure) => Err(unreadable(failure)),
        };
        let reading = reading.unwrap_or_else(|invalid| self.failed_reading(runtime, invalid));
        RuntimeConfig {
            cgroup_driver: reading.driver.value,
            cgroup_driver_key: reading.driver.key.unwrap_or_else(|| descriptor.cgroup_driver_key.to_owned()),
            pause_image: reading.pause_image.value.filter(|image| !image.is_empty()),
            pause_image_key: reading.pause_image.key.unwrap_or_else(|| descriptor.pause_image_key.to_owned()),
            sources: reading.driver.path.into_iter().chain(reading.pause_image.path).collect(),
            other_handlers: reading.other_handlers,
            faults: reading.faults,
            unknown_snapshotter: reading.unknown_snapshotter,
            problem: reading.doubt,
        }
    }

    /// The files that must change for the runtime to have these values.
    pub fn edits(&self, runtime: Runtime, wanted: Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid> {
        let edits = (runtime.descriptor().edits)(self, wanted)?;
        edits.iter().try_for_each(|edit| read_only::check(self.files, edit))?;
        Ok(edits)
    }

    /// The edits that take kubejoin's values for registries out of containerd's config, if that can be read.
    pub fn without_registry_values(&self) -> Vec<RuntimeEdit> {
        let nothing = Wanted {
            version: None,
            driver: None,
            pause_image: None,
            removed_image: None,
            registries: &Registries::default(),
            own_mirrors: &[],
        };
        self.edits(Runtime::Containerd, nothing).unwrap_or_default()
    }

    /// The files of others that containerd takes a registry's settings from.
    pub fn others_hosts_files(&self) -> Vec<String> {
        containerd::others_hosts_files(self)
    }

    /// Those of containerd's files that kubejoin has put a password in.
    pub fn files_with_passwords(&self) -> Vec<String> {
        containerd::files_with_passwords(self)
    }

    /// What the runtime ignores in these files, and would obey in `edited`.
    pub fn woken_by(&self, runtime: Runtime, edited: &dyn Files) -> Vec<DormantSetting> {
        (runtime.descriptor().woken)(self, &RuntimeFiles { files: edited, ..*self })
    }
}

/// Whether a runtime reads a file that kubejoin changes, and would restart `service` for.
pub fn reads(path: &str, service: Option<&str>) -> bool {
    service.is_some_and(|service| service != KUBELET) || is_registry_file(path)
}

/// A refusal that points at a place. It never quotes the file, which can hold registry passwords.
fn fault(path: &str, line: usize, problem: &str, remedy: &str) -> Invalid {
    Invalid::new(
        format!("{path}, line {line}: {problem}."),
        format!("{remedy}, or leave configure_runtime off."),
    )
}

fn unreadable(failure: FileError) -> Invalid {
    Invalid::new(failure.to_string(), "Make it a readable text file, or leave configure_runtime off.")
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The blanks that start the line around `offset`.
fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn read_toml(node: &dyn Files, path: &str) -> Result<Option<toml_file::TomlFile>, Invalid> {
    node.text(path)
        .known()
        .map_err(unreadable)?
        .map(|text| toml_file::TomlFile::parse(path, &text))
        .transpose()
}
