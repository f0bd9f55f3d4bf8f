//! What a request needs of the machine, which `configure_host` provides.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::Worker;
use crate::catalog::kernel::{IPV4_FORWARDING, IPV6_FORWARDING, KUBELET_SYSCTLS};
use crate::catalog::{Behaviour, field};
use crate::node::cgroups;
use crate::types::CgroupDriver;

/// A cgroup that must exist when the kubelet starts.
pub struct NeededCgroup {
    pub setting: &'static str,
    pub folder: String,
    pub driver: CgroupDriver,
}

impl NeededCgroup {
    /// Whether `configure_host` has to make it, and can: its name goes into a unit and a command.
    pub fn can_be_made(&self) -> bool {
        self.folder != "/"
            && self.folder.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter))
    }
}

impl Worker {
    /// The sysctls that kubeadm's preflight wants at 1.
    pub fn forwarding_for_join(&self) -> Vec<&'static str> {
        let Some(join) = &self.join else { return Vec::new() };
        let (kubeadm, address) =
            (self.target.kubeadm, join.trust.address.as_ref().and_then(|endpoint| endpoint.ip()));
        let ipv4 = (kubeadm.has(Behaviour::ForwardingAlwaysChecked)
            || matches!(address, Some(IpAddr::V4(_))))
        .then_some(IPV4_FORWARDING);
        let ipv6 = matches!(address, Some(IpAddr::V6(_))).then_some(IPV6_FORWARDING);
        let count = if kubeadm.has(Behaviour::BridgeFilteringChecked) { 2 } else { 1 };
        ipv4.into_iter().chain(ipv6).flat_map(|keys| keys.into_iter().take(count)).collect()
    }

    pub fn protects_kernel_defaults(&self) -> bool {
        self.effective().boolean(field::PROTECT_KERNEL_DEFAULTS) == Some(true)
    }

    /// What `configure_host` sets. Pods need IPv4 forwarding whether kubeadm checks it or not.
    pub fn provided_sysctls(&self) -> BTreeMap<&'static str, &'static str> {
        if self.configure_host.is_none() {
            return BTreeMap::new();
        }
        let bridge = self.target.kubeadm.has(Behaviour::BridgeFilteringChecked).then_some(IPV4_FORWARDING[1]);
        // The network plugin may rely on what the node joined with, whatever a later kubeadm checks.
        let kept =
            self.node.iter().filter(|_| self.is_joined()).flat_map(|node| node.forwarding.iter().copied());
        let forwarding =
            [IPV4_FORWARDING[0]].into_iter().chain(bridge).chain(self.forwarding_for_join()).chain(kept);
        let protected = KUBELET_SYSCTLS.into_iter().filter(|_| self.protects_kernel_defaults());
        forwarding.map(|key| (key, "1")).chain(protected).collect()
    }

    pub fn needed_cgroups(&self) -> Vec<NeededCgroup> {
        let live = self.effective();
        let is_enforced = |item: &str| {
            live.list(field::ENFORCE_NODE_ALLOCATABLE).iter().any(|enforced| enforced.starts_with(item))
        };
        let settings = [
            (field::CGROUP_ROOT, None),
            (field::KUBE_RESERVED_CGROUP, Some("kube-reserved")),
            (field::SYSTEM_RESERVED_CGROUP, Some("system-reserved")),
        ];
        let is_needed = |(setting, item): &(&str, Option<&str>)| {
            live.is_given(setting)
                && live.is_set(setting)
                && live.boolean(field::CGROUPS_PER_QOS) != Some(false)
                && item.is_none_or(is_enforced)
        };
        let needed = |(setting, _)| {
            let driver = self.cgroup_driver()?;
            Some(NeededCgroup {
                setting,
                folder: cgroups::folder(setting, &live.text(setting), driver),
                driver,
            })
        };
        settings.into_iter().filter(is_needed).filter_map(needed).collect()
    }
}
