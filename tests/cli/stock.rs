//! The files of a healthy Debian machine: 8 CPUs, 16 GB, cgroup v2, containerd and the packaged kubelet.

use crate::node::{CLUSTER_CONFIG, KUBEADM_FLAGS, Node};

pub const PACKAGES: &str = "/var/lib/dpkg/status";
pub const CONTAINERD: &str = "/etc/containerd/config.toml";
pub const DEFAULTS: &str = "/etc/default/kubelet";
pub const MEMINFO: &str = "/proc/meminfo";
pub const CPUS: &str = "/sys/devices/system/cpu/online";
pub const FORWARDING: &str = "/proc/sys/net/ipv4/ip_forward";
pub const BRIDGE_FILTER: &str = "/proc/sys/net/bridge/bridge-nf-call-iptables";
pub const UNIT: &str = "/usr/lib/systemd/system/kubelet.service";
pub const KUBEADM_UNIT: &str = "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf";

const CONTAINERD_PACKAGE: &str = "Package: containerd.io\nStatus: install ok installed\nVersion: 1.7.24-1\n";
pub const CONTAINERD_CONFIG: &str = r#"version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"#;
pub const KUBEADM_UNIT_TEXT: &str = include_str!("../real/units/kubelet.service.d/10-kubeadm.conf");

const FILES: &[(&str, &str)] = &[
    (
        MEMINFO,
        "MemTotal:       16384000 kB\nMemFree:        15000000 kB\nHugePages_Total:       0\nHugepagesize:       2048 kB\nHugetlb:               0 kB\n",
    ),
    ("/proc/swaps", "Filename\tType\tSize\tUsed\tPriority\n"),
    ("/proc/sys/kernel/hostname", "worker\n"),
    ("/etc/hostname", "worker\n"),
    ("/proc/sys/kernel/osrelease", "6.1.0-30-amd64\n"),
    (FORWARDING, "1\n"),
    (BRIDGE_FILTER, "1\n"),
    ("/proc/sys/vm/overcommit_memory", "0\n"),
    ("/proc/sys/vm/panic_on_oom", "0\n"),
    ("/proc/sys/kernel/panic", "0\n"),
    ("/proc/sys/kernel/panic_on_oops", "0\n"),
    ("/proc/sys/kernel/keys/root_maxkeys", "1000000\n"),
    ("/proc/sys/kernel/keys/root_maxbytes", "25000000\n"),
    (CPUS, "0-7\n"),
    ("/sys/devices/system/node/online", "0\n"),
    ("/sys/devices/system/node/node0/cpulist", "0-7\n"),
    ("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory hugetlb pids\n"),
    ("/sys/fs/cgroup/system.slice/cgroup.controllers", "cpuset cpu io memory hugetlb pids\n"),
    ("/etc/resolv.conf", "nameserver 192.0.2.53\n"),
    (PACKAGES, CONTAINERD_PACKAGE),
    (CONTAINERD, CONTAINERD_CONFIG),
    (DEFAULTS, "KUBELET_EXTRA_ARGS=\n"),
    (UNIT, "[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=10\n"),
    (KUBEADM_UNIT, KUBEADM_UNIT_TEXT),
];

/// What the kubelet sets when it starts.
const KUBELET_SYSCTLS: &[(&str, &str)] = &[
    ("/proc/sys/vm/overcommit_memory", "1\n"),
    ("/proc/sys/kernel/panic", "10\n"),
    ("/proc/sys/kernel/panic_on_oops", "1\n"),
];

impl Node {
    pub fn stock(version: &'static str) -> Self {
        let node = Self::bare(version);
        FILES.iter().for_each(|(path, text)| node.write(path, text));
        node
    }

    /// One that joined without kubejoin.
    pub fn stock_joined(version: &'static str) -> Self {
        let node = Self::stock(version);
        node.join(CLUSTER_CONFIG, KUBEADM_FLAGS);
        KUBELET_SYSCTLS.iter().for_each(|(path, text)| node.write(path, text));
        node
    }

    /// Lists kubeadm and the kubelet as installed, and asks for their version from now on.
    pub fn install(&mut self, version: &'static str) {
        let package =
            |name| format!("\nPackage: {name}\nStatus: install ok installed\nVersion: {version}-1.1\n");
        self.write(PACKAGES, &format!("{CONTAINERD_PACKAGE}{}{}", package("kubeadm"), package("kubelet")));
        self.version = version;
    }
}
