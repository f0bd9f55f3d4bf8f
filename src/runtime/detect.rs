//! Which runtimes a node has.

use super::descriptor::Daemon;
use super::{RuntimeFiles, containerd, docker};
use crate::catalog::{Behaviour, Release};
use crate::files::{FileError, FileKind};
use crate::types::Runtime;

impl RuntimeFiles<'_> {
    /// The runtimes that this kubelet could use: those with a socket, or if none has one, those with a config.
    pub fn installed(&self, kubelet: Release) -> Result<Vec<Runtime>, FileError> {
        let talks_to_docker = kubelet.has(Behaviour::Dockershim);
        let has_dockershim = talks_to_docker && self.has_dockershim()?;
        let can_use_docker = talks_to_docker || self.has_daemon(&docker::DESCRIPTOR.cri)?;
        let counts = |daemon: &Daemon| can_use_docker || daemon.unit != docker::ENGINE.unit;
        let mut found = units_where(|daemon| Ok(counts(daemon) && self.has_socket(daemon.socket)?))?;
        if found.is_empty() && !has_dockershim {
            found = units_where(|daemon| Ok(counts(daemon) && (daemon.has_config)(self.files)?))?;
        }
        // Docker brings a containerd of its own, which some packages give no config.
        let is_docker_alone = talks_to_docker
            && found.contains(&docker::ENGINE.unit)
            && !(containerd::DESCRIPTOR.cri.has_config)(self.files)?;
        let mut usable = Runtime::ALL.to_vec();
        usable.retain(|runtime| match runtime {
            Runtime::Docker if has_dockershim => true,
            Runtime::Containerd if has_dockershim || is_docker_alone => false,
            _ => {
                let descriptor = runtime.descriptor();
                found.contains(&descriptor.cri.unit) && !(descriptor.is_cri_disabled)(self.files)
            }
        });
        if usable.is_empty() {
            // None serves CRI yet. Docker comes last in the list, and so wins over its own containerd.
            let is_found =
                |runtime: &Runtime| runtime.descriptor().daemons().any(|one| found.contains(&one.unit));
            usable.extend(Runtime::ALL.into_iter().rfind(is_found));
        }
        Ok(usable)
    }

    /// Whether Docker itself is listening.
    pub fn runs_docker(&self) -> Result<bool, FileError> {
        self.has_socket(docker::ENGINE.socket)
    }

    /// Whether it is running, or installed and may be running by the time of the join.
    pub(super) fn has_daemon(&self, daemon: &Daemon) -> Result<bool, FileError> {
        Ok(self.has_socket(daemon.socket)? || (daemon.has_config)(self.files)?)
    }

    /// Whether anything shows that the node has this runtime. Without that, its defaults would be a guess.
    pub(super) fn has(&self, runtime: Runtime) -> Result<bool, FileError> {
        for daemon in runtime.descriptor().daemons() {
            if (daemon.has_config)(self.files)? || self.is_live && self.has_socket(daemon.socket)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The kubelet leaves this socket behind when a node moves off Docker, so Docker must be there too.
    fn has_dockershim(&self) -> Result<bool, FileError> {
        Ok(self.has_socket(docker::DOCKERSHIM_SOCKET)? && (!self.is_live || self.runs_docker()?))
    }

    /// /var/run is usually a link to /run, but a tree under `--root` may have only one of them.
    fn has_socket(&self, path: &str) -> Result<bool, FileError> {
        let in_run = path.trim_start_matches("/var");
        for path in [in_run, &format!("/var{in_run}")] {
            if self.files.kind(path)?.is_some_and(|kind| kind == FileKind::Socket || !self.is_live) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn units_where(shows: impl Fn(&Daemon) -> Result<bool, FileError>) -> Result<Vec<&'static str>, FileError> {
    let mut units = Vec::new();
    for daemon in Runtime::ALL.into_iter().flat_map(|runtime| runtime.descriptor().daemons()) {
        if shows(daemon)? {
            units.push(daemon.unit);
        }
    }
    Ok(units)
}
