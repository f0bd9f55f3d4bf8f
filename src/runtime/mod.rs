//! The container runtime's cgroup driver and pause image: what they are, and the edits that change them.

mod changed_keys;
mod config_fault;
mod containerd;
mod crio;
mod daemon_json;
mod detect;
mod docker;
mod read_only;
mod service_flag;
mod toml_file;

pub use changed_keys::changed_keys;
pub use config_fault::{Harm, RuntimeFault};
pub use docker::dependent_service;

use crate::files::{FileError, Files, Seen};
use crate::types::{CgroupDriver, Invalid, Runtime, RuntimeVersion};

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
    pub other_handlers: Vec<OtherHandler>,
    pub faults: Vec<RuntimeFault>,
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
    pub service: &'static str,
    pub daemon_reload: bool,
}

/// A value, and the key and file that decide it.
struct Setting<T> {
    value: Option<T>,
    key: Option<String>,
}

/// What a runtime's files say. By default nothing is known.
#[derive(Default)]
struct Reading {
    driver: Setting<CgroupDriver>,
    pause_image: Setting<String>,
    other_handlers: Vec<OtherHandler>,
    faults: Vec<RuntimeFault>,
    /// What is left out because the runtime's version is unknown.
    doubt: Option<String>,
}

impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self { value: None, key: None }
    }
}

impl<T> Setting<T> {
    fn at(value: Option<T>, key: &str, path: &str) -> Self {
        Self { value, key: Some(format!("{key} in {path}")) }
    }
}

impl RuntimeFiles<'_> {
    /// What the runtime's files say. It may not have been restarted since they changed.
    pub fn config(&self, runtime: Runtime) -> RuntimeConfig {
        let is_there = self.has(runtime).map_err(unreadable);
        let reading = is_there
            .and_then(|is_there| if is_there { self.reading(runtime) } else { Ok(Reading::default()) });
        let problem = reading.as_ref().err().map(|invalid| invalid.problem.clone());
        let Reading { driver, pause_image: image, other_handlers, faults, doubt } =
            reading.unwrap_or_default();
        RuntimeConfig {
            cgroup_driver: driver.value,
            cgroup_driver_key: driver.key.unwrap_or_else(|| runtime.cgroup_driver_key().to_owned()),
            pause_image: image.value.filter(|image| !image.is_empty()),
            pause_image_key: image.key.unwrap_or_else(|| runtime.pause_image_key().to_owned()),
            other_handlers,
            faults,
            problem: problem.or(doubt),
        }
    }

    fn reading(&self, runtime: Runtime) -> Result<Reading, Invalid> {
        match runtime {
            Runtime::Containerd => containerd::read(self),
            Runtime::Crio => crio::read(self.files),
            Runtime::Docker => docker::read(self.files),
        }
    }

    /// Looks at every file that `config` or `edits` may need, for any runtime.
    pub fn read_all(&self) {
        drop(self.installed());
        for runtime in [Runtime::Containerd, Runtime::Crio, Runtime::Docker] {
            drop((self.has(runtime), self.reading(runtime)));
        }
        self.files.bytes(read_only::MOUNTS);
        for service in ["crio", "docker", docker::SHIM_SERVICE] {
            self.files.bytes(&service_flag::drop_in_of(service));
        }
    }

    /// The files that must change for the runtime to have these values.
    ///
    /// Under dockershim the pause image is the kubelet's own setting, so do not ask for it here.
    pub fn edits(
        &self,
        runtime: Runtime,
        version: Option<RuntimeVersion>,
        driver: Option<CgroupDriver>,
        pause_image: Option<&str>,
    ) -> Result<Vec<RuntimeEdit>, Invalid> {
        let edits = match runtime {
            _ if driver.is_none() && pause_image.is_none() => Ok(Vec::new()),
            Runtime::Containerd => containerd::edits(self, driver, pause_image),
            Runtime::Crio => crio::edits(self.files, version, driver, pause_image),
            Runtime::Docker => docker::edits(self.files, driver, pause_image),
        }?;
        edits.iter().try_for_each(|edit| read_only::check(self.files, edit))?;
        Ok(edits)
    }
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
