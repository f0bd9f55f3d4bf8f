//! What is known of a node, whether it was gathered or given as `host_facts`.

use serde::Serialize;

use super::{CgroupDriver, Runtime, Version};

/// A fact that could not be read is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct HostFacts {
    /// kubeadm's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubelet_version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cgroup_version: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_runtime: Option<Runtime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_cgroup_driver: Option<CgroupDriver>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_pause_image: Option<String>,
}

impl HostFacts {
    pub const KEYS: [&str; 8] = [
        "kubernetes_version",
        "kubelet_version",
        "joined",
        "swap",
        "cgroup_version",
        "container_runtime",
        "runtime_cgroup_driver",
        "runtime_pause_image",
    ];
}
