//! Which runtimes a node has.

use super::{RuntimeFiles, containerd, crio, docker};
use crate::files::{FileError, FileKind};
use crate::systemd::Service;
use crate::types::Runtime;

/// What there are signs of.
#[derive(Default, PartialEq)]
struct Signs {
    containerd: bool,
    crio: bool,
    docker: bool,
    cri_dockerd: bool,
    dockershim: bool,
}

impl RuntimeFiles<'_> {
    /// The runtimes that a kubelet could use: those with a socket, or if none has one, those with a config.
    pub fn installed(&self) -> Result<Vec<Runtime>, FileError> {
        let sockets = self.sockets()?;
        let signs = if sockets == Signs::default() { self.configs()? } else { sockets };
        // Docker brings a containerd of its own.
        let containerd = signs.containerd && !signs.dockershim && !containerd::is_cri_disabled(self.files);
        let ready = [
            (Runtime::Containerd, containerd),
            (Runtime::Crio, signs.crio),
            (Runtime::Docker, signs.cri_dockerd || signs.dockershim),
        ];
        let ready: Vec<Runtime> =
            ready.into_iter().filter_map(|(runtime, is)| is.then_some(runtime)).collect();
        Ok(match signs {
            _ if !ready.is_empty() => ready,
            Signs { docker: true, .. } => vec![Runtime::Docker],
            Signs { containerd: true, .. } => vec![Runtime::Containerd],
            _ => ready,
        })
    }

    /// Whether anything shows that the node has this runtime. Without that, its defaults would be a guess.
    pub(super) fn has(&self, runtime: Runtime) -> Result<bool, FileError> {
        let shows = |signs: Signs| match runtime {
            Runtime::Containerd => signs.containerd,
            Runtime::Crio => signs.crio,
            Runtime::Docker => signs.docker || signs.cri_dockerd,
        };
        Ok(shows(self.configs()?) || self.is_live && shows(self.sockets()?))
    }

    fn sockets(&self) -> Result<Signs, FileError> {
        let is_socket = |path: String| {
            Ok(self.files.kind(&path)?.is_some_and(|kind| kind == FileKind::Socket || !self.is_live))
        };
        let has =
            |name: &str| Ok(is_socket(format!("/run/{name}"))? || is_socket(format!("/var/run/{name}"))?);
        let docker = has("docker.sock")?;
        Ok(Signs {
            containerd: has("containerd/containerd.sock")?,
            crio: has("crio/crio.sock")?,
            docker,
            cri_dockerd: has("cri-dockerd.sock")?,
            // The kubelet leaves this socket behind when a node moves off Docker.
            dockershim: has("dockershim.sock")? && (docker || !self.is_live),
        })
    }

    fn configs(&self) -> Result<Signs, FileError> {
        let files = self.files;
        Ok(Signs {
            containerd: files.exists(&containerd::main_path(files)?)?,
            crio: files.exists(crio::MAIN_FILE)? || !files.list(crio::DROP_INS)?.is_empty(),
            docker: files.exists(docker::DAEMON_JSON)?,
            cri_dockerd: Service::read(files, docker::SHIM_SERVICE).known()?.is_some(),
            dockershim: false,
        })
    }
}
