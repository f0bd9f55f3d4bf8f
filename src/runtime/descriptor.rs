//! What kubejoin knows of a runtime. Each runtime's module declares one descriptor.

use std::collections::BTreeSet;

use super::registries::RegistryRefusal;
use super::{DormantSetting, Reading, RuntimeEdit, RuntimeFiles, Wanted, containerd, crio, docker};
use crate::catalog::{Behaviour, BuiltInPauseImage, Release};
use crate::files::{FileError, Files, paths};
use crate::systemd::Service;
use crate::types::{Invalid, Registries, Runtime, RuntimeVersion, Socket};

pub struct Descriptor {
    /// The daemon that the kubelet talks to.
    pub cri: Daemon,
    /// A daemon that `cri` talks to in turn, and that therefore restarts first.
    pub engine: Option<Daemon>,
    /// The Debian packages that can hold `cri`.
    pub packages: &'static [&'static str],
    /// Where it usually keeps its images.
    pub image_folder: &'static str,
    /// The key and file that usually hold the cgroup driver.
    pub cgroup_driver_key: &'static str,
    /// The key and file that usually hold the sandbox image.
    pub pause_image_key: &'static str,
    pub(super) is_cri_disabled: fn(&dyn Files) -> bool,
    pub(super) read: fn(&RuntimeFiles<'_>) -> Result<Reading, Invalid>,
    pub(super) edits: fn(&RuntimeFiles<'_>, Wanted<'_>) -> Result<Vec<RuntimeEdit>, Invalid>,
    /// kubejoin's own files for its mirrors, CAs and passwords.
    pub(super) registry_files:
        fn(&RuntimeFiles<'_>, &Registries) -> Result<Vec<RuntimeEdit>, RegistryRefusal>,
    /// What the first files hold in vain, and the second put into effect.
    pub(super) woken: fn(&RuntimeFiles<'_>, &RuntimeFiles<'_>) -> Vec<DormantSetting>,
    /// A `key = value` line for each value in the text of a config file.
    pub(super) config_values: fn(&str) -> BTreeSet<String>,
}

pub struct Daemon {
    pub unit: &'static str,
    /// The name of the program, and so of its process.
    pub program: &'static str,
    /// Where it listens unless it is told otherwise.
    pub socket: &'static str,
    /// After its own arguments, these make it read its config and end. None if it cannot do that.
    pub(super) config_check: &'static [&'static str],
    /// Whether the node's files show that it is installed.
    pub(super) has_config: fn(&dyn Files) -> Result<bool, FileError>,
}

impl Descriptor {
    /// In the order in which they restart.
    pub fn daemons(&self) -> impl Iterator<Item = &Daemon> {
        self.engine.iter().chain([&self.cri])
    }
}

impl Runtime {
    pub const ALL: [Self; 3] = [Self::Containerd, Self::Crio, Self::Docker];

    pub fn descriptor(self) -> &'static Descriptor {
        match self {
            Self::Containerd => &containerd::DESCRIPTOR,
            Self::Crio => &crio::DESCRIPTOR,
            Self::Docker => &docker::DESCRIPTOR,
        }
    }

    /// The daemon that pulls images.
    pub fn puller(self) -> &'static Daemon {
        let descriptor = self.descriptor();
        descriptor.engine.as_ref().unwrap_or(&descriptor.cri)
    }

    /// The program that serves CRI.
    pub fn program(self) -> &'static str {
        self.descriptor().cri.program
    }

    /// The pause image of a runtime whose files name none, if that is known.
    pub fn built_in_pause_image(self, version: RuntimeVersion) -> Option<&'static str> {
        let has_reached = |text: &str| text.parse::<RuntimeVersion>().is_ok_and(|limit| version >= limit);
        let mut rows = BuiltInPauseImage::of(self.program());
        rows.find(|row| has_reached(row.first) && !has_reached(row.end)).map(|row| row.image)
    }

    /// The socket that a kubelet of this release usually finds the runtime at.
    pub fn socket(self, release: Release) -> Socket {
        if self == Self::Docker && release.has(Behaviour::Dockershim) {
            return Socket::at(docker::DOCKERSHIM_SOCKET);
        }
        Socket::at(self.descriptor().cri.socket)
    }

    /// The runtime that a socket's name points to.
    pub fn behind(socket: &Socket) -> Option<Self> {
        if socket.is_dockershim() {
            return Some(Self::Docker);
        }
        let name = paths::file_name(socket);
        Self::ALL.into_iter().find(|runtime| paths::file_name(runtime.descriptor().cri.socket) == name)
    }
}

/// The runtime that has this unit.
pub(super) fn of_unit(unit: &str) -> Option<&'static Descriptor> {
    let mut descriptors = Runtime::ALL.into_iter().map(Runtime::descriptor);
    descriptors.find(|descriptor| descriptor.daemons().any(|daemon| daemon.unit == unit))
}

fn daemon_of(unit: &str) -> Option<&'static Daemon> {
    of_unit(unit)?.daemons().find(|daemon| daemon.unit == unit)
}

/// A command that fails if the unit's daemon rejects its config. It starts nothing.
pub fn config_check(node: &dyn Files, unit: &str) -> Result<Option<Vec<String>>, FileError> {
    let Some(daemon) = daemon_of(unit).filter(|daemon| !daemon.config_check.is_empty()) else {
        return Ok(None);
    };
    let mut command = match Service::read(node, daemon.unit).known()? {
        Some(service) => service.words().into_iter().map(|word| word.value).collect(),
        None => vec![daemon.program.to_owned()],
    };
    // A wrapper could take it as an order to start.
    if command.first().is_none_or(|program| paths::file_name(program) != daemon.program) {
        return Ok(None);
    }
    command.extend(daemon.config_check.iter().map(|word| (*word).to_owned()));
    Ok(Some(command))
}

/// The name of a service's process. Outside the runtimes, that is the service's own name.
pub fn process_name(unit: &str) -> &str {
    daemon_of(unit).map_or(unit, |daemon| daemon.program)
}

/// How many of its runtime's daemons restart before this service.
pub fn restart_rank(unit: &str) -> usize {
    of_unit(unit)
        .and_then(|descriptor| descriptor.daemons().position(|daemon| daemon.unit == unit))
        .unwrap_or(0)
}

/// What must restart after `service`. A CRI daemon asks its engine for the cgroup driver only when it starts.
pub fn dependent_service(node: &dyn Files, service: &str) -> Result<Option<&'static str>, FileError> {
    match of_unit(service) {
        Some(Descriptor { cri, .. }) if cri.unit != service => {
            Ok(Service::read(node, cri.unit).known()?.map(|_| cri.unit))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runtime_is_known_by_its_socket() {
        for release in [Release::OLDEST, Release::NEWEST] {
            for runtime in Runtime::ALL {
                assert_eq!(Runtime::behind(&runtime.socket(release)), Some(runtime));
            }
        }
        assert_eq!(Runtime::behind(&Socket::at("/var/run/docker.sock")), None);
    }

    #[test]
    fn a_unit_gives_its_process_and_its_turn() {
        let units = ["containerd", "crio", "docker", "cri-docker", "kubelet"];
        assert_eq!(units.map(process_name), ["containerd", "crio", "dockerd", "cri-dockerd", "kubelet"]);
        assert!(restart_rank("docker") < restart_rank("cri-docker"));
    }
}
