//! A healthy Debian machine with 8 CPUs, 16 GB, cgroup v2, containerd and the packages of Kubernetes.

use std::time::Duration;

use kubejoin::simulation::FileKind;

use super::file_system::FileSystem;
use super::kubeadm::{Kubeadm, Quirks};
use super::machine::Trace;
use super::paths::{ADMIN_KUBECONFIG, CONTAINERD_CONFIG, DEFAULTS_FILE, HOST_NAME, JOIN_FILE, MACHINE_ID};
use super::systemd::Unit;
use super::{Cluster, Version, World};

const CONTAINERD: &str = r#"version = 2
# The administrator's own.
oom_score = -999
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"#;

const KUBEADM_UNIT: &str = include_str!("../../real/units/kubelet.service.d/10-kubeadm.conf");

const FILES: [(&str, &str); 17] = [
    ("/proc/meminfo", "MemTotal: 16384000 kB\nHugePages_Total: 0\nHugepagesize: 2048 kB\n"),
    ("/proc/swaps", "Filename\tType\tSize\tUsed\tPriority\n"),
    ("/proc/sys/kernel/osrelease", "6.1.0-30-amd64\n"),
    (HOST_NAME, "worker\n"),
    ("/sys/devices/system/cpu/online", "0-7\n"),
    ("/sys/devices/system/node/online", "0\n"),
    ("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory hugetlb pids\n"),
    ("/etc/hostname", "worker\n"),
    (MACHINE_ID, "5c1d\n"),
    ("/etc/resolv.conf", "nameserver 192.0.2.53\n"),
    ("/etc/modules-load.d/k8s.conf", "br_netfilter\n"),
    ("/etc/sysctl.d/10-k8s.conf", "net.ipv4.ip_forward = 1\n"),
    (CONTAINERD_CONFIG, CONTAINERD),
    (DEFAULTS_FILE, "KUBELET_EXTRA_ARGS=\n"),
    ("/usr/bin/kubelet", ""),
    (
        "/usr/lib/systemd/system/kubelet.service",
        "[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=10\n",
    ),
    ("/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf", KUBEADM_UNIT),
];

impl World {
    /// It has not joined, and its cluster has the same version.
    pub fn stock(version: Version) -> Self {
        let mut world = Self {
            files: FileSystem::default(),
            boots: 1,
            booted: Duration::ZERO,
            installed: version,
            kubeadm: Quirks::default(),
            kubelet: Unit::default(),
            containerd: Unit::default(),
            images: Default::default(),
            units_loaded: Duration::ZERO,
            pod_settings: None,
            cluster: Cluster::new(version),
            trace: Trace::default(),
        };
        for (path, text) in FILES {
            world.files.write(path, text);
        }
        world.files.create("/run/containerd/containerd.sock", FileKind::Socket, "", 0o660);
        world.files.write(ADMIN_KUBECONFIG, &world.cluster.kubeconfig("token: admin"));
        world.containerd.is_enabled = true;
        world.wait(1);
        world.boot();
        world.wait(1);
        world
    }

    /// Joins with kubeadm alone, as on a node that kubejoin has yet to adopt.
    pub fn join_by_hand(&mut self) {
        self.files.write(JOIN_FILE, "discovery: {bootstrapToken: {token: abcdef.0123456789abcdef}}");
        self.kubelet.is_enabled = true;
        let mut kubeadm = Kubeadm::start(&["kubeadm", "join", "--config", JOIN_FILE], self);
        while kubeadm.succeeded.is_none() {
            kubeadm.take_phase(self);
            self.wait(1);
        }
        assert_eq!(kubeadm.succeeded, Some(true), "{}", kubeadm.output.stderr);
        self.files.remove(JOIN_FILE);
        self.wait(60);
    }

    /// The control plane is upgraded first, and then the node's packages. Nothing is restarted.
    pub fn install(&mut self, version: Version) {
        self.cluster.version = version;
        self.installed = version;
    }
}
