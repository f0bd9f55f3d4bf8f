//! Fills in the `host_facts` that a request does not give.

use super::Versions;
use super::versions::of_runtime;
use crate::files::{FileError, Files};
use crate::node::{JoinState, Kubelet, Membership, cgroup_version, hardware};
use crate::request::Request;
use crate::runtime::RuntimeFiles;
use crate::system::Host;
use crate::types::{HostFacts, Runtime};

/// A fact that cannot be read is left out, and the second value says why.
pub fn read(
    request: &Request,
    runtimes: &RuntimeFiles<'_>,
    versions: &Versions,
    join: &JoinState,
    kubelet: Option<&Kubelet>,
    host: Option<&dyn Host>,
) -> (HostFacts, Vec<FileError>) {
    let (given, files, mut unread) = (request.host_facts.clone(), runtimes.files, Vec::new());
    let joined =
        given.joined.or((join.membership != Membership::Unknown).then_some(join.credentials.is_some()));
    let chosen = request.container_runtime.as_ref().map(|runtime| runtime.value);
    let chosen = chosen.or_else(|| Runtime::behind(&request.cri_socket.as_ref()?.value));
    let kubelet = kubelet.filter(|_| joined == Some(true));
    let mut facts = HostFacts {
        kubernetes_version: fact(given.kubernetes_version, versions.kubeadm.clone().known(), &mut unread),
        kubelet_version: fact(given.kubelet_version, versions.kubelet.clone().known(), &mut unread),
        joined,
        swap: fact(given.swap, swap(files), &mut unread),
        cgroup_version: fact(given.cgroup_version, cgroup_version(files), &mut unread),
        container_runtime: fact(given.container_runtime.or(chosen), runtime(runtimes, kubelet), &mut unread),
        ..given
    };
    if let Some(config) = facts.container_runtime.map(|runtime| runtimes.config(runtime)) {
        facts.runtime_cgroup_driver = facts.runtime_cgroup_driver.or(config.cgroup_driver);
        facts.runtime_pause_image = facts.runtime_pause_image.or(config.pause_image);
    }
    if let Some(runtime) = facts.container_runtime.filter(|_| facts.runtime_version.is_none()) {
        facts.runtime_version = fact(None, of_runtime(runtime, versions, files, host).known(), &mut unread);
    }
    if fact(None, hardware::is_running(files).map(Some), &mut unread) == Some(true) {
        facts.hostname =
            fact(facts.hostname, hardware::one_line(files, hardware::HOST_NAME).known(), &mut unread);
        facts.cpus = fact(facts.cpus, hardware::list(files, hardware::ONLINE_CPUS).known(), &mut unread);
        facts.memory = fact(facts.memory, hardware::memory(files).known(), &mut unread);
        facts.numa_nodes =
            fact(facts.numa_nodes, hardware::list(files, hardware::NUMA_NODES).known(), &mut unread);
        facts.addresses = fact(facts.addresses, hardware::addresses(files), &mut unread);
    }
    (facts, unread)
}

fn fact<T>(given: Option<T>, found: Result<Option<T>, FileError>, unread: &mut Vec<FileError>) -> Option<T> {
    given.or_else(|| {
        found.unwrap_or_else(|error| {
            unread.push(error);
            None
        })
    })
}

/// The one that a joined node's kubelet uses, or else the only one installed.
fn runtime(runtimes: &RuntimeFiles<'_>, kubelet: Option<&Kubelet>) -> Result<Option<Runtime>, FileError> {
    if let Some(endpoint) = kubelet.map_or(Ok(None), |kubelet| kubelet.runtime_endpoint(runtimes.files))? {
        return Ok(endpoint.parse().ok().as_ref().and_then(Runtime::behind));
    }
    Ok(match runtimes.installed()?[..] {
        [only] => Some(only),
        _ => None,
    })
}

/// The kubelet's own test: any line after the heading.
fn swap(files: &dyn Files) -> Result<Option<bool>, FileError> {
    files.bytes("/proc/swaps").map(|table| table.trim_ascii().contains(&b'\n')).known()
}
