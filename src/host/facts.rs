//! Gathers `host_facts`.

use std::thread;

use super::versions::{kubeadm_version, kubelet_version};
use super::{Root, is_joined};
use crate::runtime::{installed_runtimes, kubelet_endpoint, read_runtime};
use crate::types::{HostFacts, Runtime};

/// Fills the gaps in `known` from the node. A fact that cannot be read stays a gap.
pub fn gather(root: &Root, known: HostFacts) -> HostFacts {
    let (kubernetes_version, kubelet_version) = thread::scope(|scope| {
        // Both are large programs that are slow to start, so they run side by side.
        let kubelet = || known.kubelet_version.or_else(|| kubelet_version(root));
        let started = thread::Builder::new().spawn_scoped(scope, kubelet);
        let kubeadm = known.kubernetes_version.or_else(|| kubeadm_version(root));
        (kubeadm, started.map_or_else(|_| kubelet(), |thread| thread.join().ok().flatten()))
    });
    let joined = known.joined.or_else(|| is_joined(root).ok());
    let mut facts = HostFacts {
        kubernetes_version,
        kubelet_version,
        joined,
        swap: known.swap.or_else(|| swap(root)),
        cgroup_version: known.cgroup_version.or_else(|| cgroup_version(root)),
        container_runtime: known.container_runtime.or_else(|| runtime(root, joined == Some(true))),
        ..known
    };
    if let Some(runtime) = facts.container_runtime
        && (facts.runtime_cgroup_driver.is_none() || facts.runtime_pause_image.is_none())
    {
        let config = read_runtime(root, runtime);
        facts.runtime_cgroup_driver = facts.runtime_cgroup_driver.or(config.cgroup_driver);
        facts.runtime_pause_image = facts.runtime_pause_image.or(config.pause_image);
    }
    facts
}

fn runtime(root: &Root, joined: bool) -> Option<Runtime> {
    if joined && let Some(endpoint) = kubelet_endpoint(root) {
        return Runtime::behind(&endpoint.parse().ok()?);
    }
    match installed_runtimes(root)[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The kubelet's own test: any line after the heading.
fn swap(root: &Root) -> Option<bool> {
    let table = root.read_bytes("/proc/swaps").ok()??;
    Some(table.trim_ascii().contains(&b'\n'))
}

/// A hybrid layout keeps its controllers on v1, and counts as that.
pub fn cgroup_version(root: &Root) -> Option<u8> {
    let has = |name: &str| root.exists(&format!("/sys/fs/cgroup/{name}"));
    if has("cgroup.controllers") {
        Some(2)
    } else {
        ["memory", "cpu", "cpuset", "pids", "systemd", "unified"].into_iter().any(has).then_some(1)
    }
}
