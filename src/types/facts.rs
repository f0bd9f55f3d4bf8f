//! What is known of a node, whether it was gathered or given as `host_facts`.

use std::net::IpAddr;

use serde::Serialize;

use super::{CgroupDriver, CpuList, Quantity, Runtime, RuntimeVersion, Version};

/// A fact that could not be read is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_version: Option<RuntimeVersion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<String>,
    /// Those that are online.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpus: Option<CpuList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub numa_nodes: Option<CpuList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addresses: Option<Vec<IpAddr>>,
    /// The command line that a joined node's kubelet is started with. Only `render` reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubelet_flags: Option<Vec<String>>,
    /// A joined node's config.yaml. Only `render` reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubelet_config: Option<serde_json::Value>,
}

impl HostFacts {
    pub const KEYS: [&str; 16] = [
        "kubernetes_version",
        "kubelet_version",
        "joined",
        "swap",
        "cgroup_version",
        "container_runtime",
        "runtime_cgroup_driver",
        "runtime_pause_image",
        "runtime_version",
        "hostname",
        "cpus",
        "memory",
        "numa_nodes",
        "addresses",
        "kubelet_flags",
        "kubelet_config",
    ];
}
