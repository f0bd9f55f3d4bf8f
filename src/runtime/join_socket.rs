//! Where a runtime listens, and whether kubeadm would find it there by itself.

use super::descriptor::Daemon;
use super::{RuntimeFiles, containerd, crio, docker};
use crate::catalog::{Behaviour, Release};
use crate::files::FileError;
use crate::types::{Runtime, Socket};

impl RuntimeFiles<'_> {
    /// The socket that its files give, or else its usual one.
    pub fn listens_at(&self, runtime: Runtime, kubelet: Release) -> Socket {
        let configured = match runtime {
            Runtime::Containerd => containerd::configured_socket(self),
            Runtime::Crio => crio::configured_socket(self.files),
            Runtime::Docker => None,
        };
        configured.and_then(|path| path.parse().ok()).unwrap_or(runtime.socket(kubelet))
    }

    /// The socket to join with. Once the node has joined, only its name tells which runtime is in use.
    pub fn socket(&self, runtime: Runtime, kubelet: Release) -> Socket {
        let socket = self.listens_at(runtime, kubelet);
        if Runtime::behind(&socket) == Some(runtime) { socket } else { runtime.socket(kubelet) }
    }

    /// Whether a join without `criSocket` is sure to come to this socket of this runtime.
    ///
    /// kubeadm counts every socket that it knows, whether or not CRI is served there.
    pub fn is_kubeadms_choice(
        &self,
        runtime: Runtime,
        socket: &Socket,
        kubeadm: Release,
    ) -> Result<bool, FileError> {
        if !socket.is_same(&runtime.socket(kubeadm)) {
            return Ok(false);
        }
        if !kubeadm.has(Behaviour::DetectsRuntime) {
            return Ok(runtime == Runtime::Docker);
        }
        for other in Runtime::ALL.into_iter().filter(|other| *other != runtime) {
            let is_passed_over =
                socket.is_dockershim() && other == Runtime::Containerd && self.runs_docker()?;
            if !is_passed_over && self.has_daemon(sought_daemon(other, kubeadm))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The daemon whose socket kubeadm takes for a sign of this runtime.
fn sought_daemon(runtime: Runtime, kubeadm: Release) -> &'static Daemon {
    if runtime == Runtime::Docker && kubeadm.has(Behaviour::Dockershim) {
        return &docker::ENGINE;
    }
    &runtime.descriptor().cri
}
