//! What kubeadm works out for each node, or takes from the cluster. A request that pinned it would go stale.

use std::net::IpAddr;

use serde_json::Value as Json;

use super::draft::Draft;
use super::flags::GivenFlag;
use crate::catalog::{Behaviour, BuiltInPauseImage, field, flag};
use crate::files::paths;
use crate::finding::{Code, Place, listed};
use crate::settings::text_of;

/// kubeadm passes this on where systemd-resolved runs.
const RESOLVED_CONF: &str = "/run/systemd/resolve/resolv.conf";
/// The sockets that kubeadm looks for, below /run.
const DETECTED_SOCKETS: [&str; 4] =
    ["containerd/containerd.sock", "crio/crio.sock", "cri-dockerd.sock", "dockershim.sock"];
/// Flags that a request may not set, each with the values that a stock node has.
const RESERVED_FLAGS: [(&str, &[&str]); 4] = [
    (flag::BOOTSTRAP_KUBECONFIG, &[paths::BOOTSTRAP_KUBECONFIG]),
    (flag::CONTAINER_RUNTIME, &["remote", "docker"]),
    (flag::KUBECONFIG, &[paths::KUBECONFIG]),
    (flag::NETWORK_PLUGIN, &["cni"]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum RuntimeKind {
    /// The kubelet talks to Docker itself, and so chooses the pause image.
    Dockershim,
    Remote,
    Unknown,
}

/// Takes these out of the draft's flags and of its dumps, and names them with their values.
pub fn remove(draft: &mut Draft<'_>) {
    let runtime = runtime_kind(draft);
    let mut removed = remove_flags(runtime, draft);
    removed.extend(remove_dumped_fields(draft));
    if !removed.is_empty() {
        let message =
            format!("These come from kubeadm or the cluster, and are left out: {}.", listed(removed, "and"));
        let help = "Nothing needs to change, unless you chose one of them for this node.";
        draft.report.note(Code::NotImported, &Place::default(), message, help);
    }
}

fn runtime_kind(draft: &Draft<'_>) -> RuntimeKind {
    let endpoint = (draft.last_flag(flag::CONTAINER_RUNTIME_ENDPOINT))
        .or_else(|| draft.fields.get(field::CONTAINER_RUNTIME_ENDPOINT)?.value.as_str());
    if let Some(endpoint) = endpoint {
        return if endpoint.ends_with("dockershim.sock") {
            RuntimeKind::Dockershim
        } else {
            RuntimeKind::Remote
        };
    }
    match draft.release() {
        Some(release) if release.has(Behaviour::Dockershim) => RuntimeKind::Dockershim,
        Some(_) => RuntimeKind::Remote,
        None if draft.last_flag(flag::NETWORK_PLUGIN).is_some() => RuntimeKind::Dockershim,
        None => RuntimeKind::Unknown,
    }
}

fn remove_flags(runtime: RuntimeKind, draft: &mut Draft<'_>) -> Vec<String> {
    let mut removed = Vec::new();
    for given in std::mem::take(&mut draft.flags) {
        let name = given.at.path.as_str();
        let stock_values =
            RESERVED_FLAGS.iter().find(|(reserved, _)| *reserved == name).map(|(_, values)| values);
        let is_kubeadms = match stock_values {
            Some(values) => values.contains(&given.value.as_str()),
            None => given.is_among_kubeadms && is_worked_out(&given, runtime),
        };
        if is_kubeadms {
            removed.push(format!("{name}={}", given.value));
            // /configz shows the flag's value once more.
            if name == flag::CGROUP_DRIVER && draft.dumped.remove(field::CGROUP_DRIVER) {
                draft.fields.remove(field::CGROUP_DRIVER);
            }
        } else if stock_values.is_some() {
            draft.leave_out(&given.at, "kubeadm sets it for the node and its runtime");
        } else {
            // Only under Docker does this flag choose the image, so the request has to say Docker too.
            let chooses_image = name == flag::POD_INFRA_CONTAINER_IMAGE && runtime == RuntimeKind::Dockershim;
            if chooses_image && given.is_among_kubeadms {
                draft.option_unless_set("container_runtime", "docker");
            }
            draft.flags.push(given);
        }
    }
    removed
}

/// Whether kubeadm writes this flag and value without being asked.
fn is_worked_out(given: &GivenFlag, runtime: RuntimeKind) -> bool {
    let value = given.value.as_str();
    match given.at.path.as_str() {
        flag::CGROUP_DRIVER => runtime == RuntimeKind::Dockershim,
        flag::CONTAINER_RUNTIME_ENDPOINT => is_detected_socket(value),
        flag::RESOLV_CONF => value == RESOLVED_CONF,
        // kubeadm takes the registry from the cluster's imageRepository.
        flag::POD_INFRA_CONTAINER_IMAGE => {
            BuiltInPauseImage::could_be(value) || runtime == RuntimeKind::Remote && value.contains("/pause:")
        }
        _ => false,
    }
}

fn remove_dumped_fields(draft: &mut Draft<'_>) -> Vec<String> {
    let mut removed = Vec::new();
    for name in draft.dumped.clone() {
        let Some(setting) = draft.fields.get(&name) else { continue };
        let value = &setting.value;
        let is_kubeadms = match name.as_str() {
            field::CLUSTER_DNS => draft.has_cluster_config || is_kubeadms_dns(value),
            field::CLUSTER_DOMAIN => true,
            field::CONTAINER_RUNTIME_ENDPOINT => value.as_str().is_some_and(is_detected_socket),
            field::RESOLV_CONF => value == RESOLVED_CONF,
            _ => false,
        };
        if is_kubeadms {
            removed.push(format!("{name} {}", text_of(value)));
            draft.fields.remove(&name);
            draft.dumped.remove(&name);
        }
    }
    removed
}

fn is_detected_socket(endpoint: &str) -> bool {
    let path = endpoint.trim_start_matches("unix://").trim_start_matches("/var");
    path.strip_prefix("/run/").is_some_and(|socket| DETECTED_SOCKETS.contains(&socket))
}

/// kubeadm takes the tenth address of the service subnet. A node's own DNS cache has a link-local one.
fn is_kubeadms_dns(servers: &Json) -> bool {
    const SMALLEST_SUBNET: u8 = 16;
    let Some([server]) = servers.as_array().map(Vec::as_slice) else { return false };
    match server.as_str().and_then(|text| text.parse().ok()) {
        Some(IpAddr::V4(address)) => !address.is_link_local() && address.octets()[3] % SMALLEST_SUBNET == 10,
        Some(IpAddr::V6(address)) => address.octets()[15] % SMALLEST_SUBNET == 10,
        None => false,
    }
}
