//! What kubeadm and the kubelet need of the kernel.

use super::{Release, Releases};

pub struct KernelLimit {
    pub oldest: &'static str,
    releases: Releases,
    pub is_fatal: bool,
}

static LIMITS: &[KernelLimit] = table!(KernelLimit, "kernels");

/// The kubelet sets these when it starts. With `protectKernelDefaults` it only checks them.
pub const KUBELET_SYSCTLS: [(&str, &str); 6] = [
    ("vm.overcommit_memory", "1"),
    ("vm.panic_on_oom", "0"),
    ("kernel.panic", "10"),
    ("kernel.panic_on_oops", "1"),
    ("kernel.keys.root_maxkeys", "1000000"),
    ("kernel.keys.root_maxbytes", "25000000"),
];
/// Those of them that a kernel does not boot with.
pub const SYSCTLS_TO_SAVE: [&str; 3] = ["vm.overcommit_memory", "kernel.panic", "kernel.panic_on_oops"];

pub const IPV4_FORWARDING: [&str; 2] = ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"];
/// What kubeadm checks. The first is only what later interfaces start with.
pub const IPV6_FORWARDING: [&str; 2] =
    ["net.ipv6.conf.default.forwarding", "net.bridge.bridge-nf-call-ip6tables"];
pub const IPV6_FORWARDING_EVERYWHERE: &str = "net.ipv6.conf.all.forwarding";
/// The module without which the `net.bridge` sysctls do not exist.
pub const BRIDGE_MODULE: &str = "br_netfilter";

impl KernelLimit {
    pub fn of(kubeadm: Release) -> Option<&'static Self> {
        LIMITS.iter().find(|limit| limit.releases.contains(kubeadm))
    }
}
