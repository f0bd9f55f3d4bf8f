//! Faults that the kubelet starts with: no pod runs, the next boot fails, or a requested value does nothing.

use super::case::{Case, bare, joined};
use super::sizing::addresses;
use super::{MAX_PODS, PROTECT};
use crate::node::CONFIG;
use crate::stock::{CONTAINERD, CONTAINERD_CONFIG};

const PAUSE: &str = "pause_image: 'a.example/pause:9'";
const NOT_USED: &str = "error pause-image-not-used";
const CLUSTER: &str = "cluster_kubelet_config: {cgroupDriver: systemd}";
const NO_RESOLVER: &str = "CONFIG: {resolvConf: /run/absent.conf}";
const SWAP: &str = "/swap none swap sw 0 0\n";
const LOGIND: &str = "/usr/lib/systemd/logind.conf.d/unattended.conf";
const LONG_SHUTDOWN: &str = "CONFIG: {shutdownGracePeriod: 60s}";
const SERVICE_CGROUP: &str = "configure_host: true, CONFIG: {enforceNodeAllocatable: [pods, kube-reserved], kubeReserved: {memory: 1Gi}, kubeReservedCgroup: /system.slice/kubelet.service}";
const LATER_SYSCTLS: &str = "/etc/sysctl.d/99-site.conf";

pub fn cases() -> Vec<Case> {
    [idle_values(), no_pods(), next_boot()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn idle_values() -> Vec<Case> {
    let with_image = format!("{CONTAINERD_CONFIG}[OLD]\nsandbox_image = 'a.example/pause:9'\n");
    vec![
        bare("a pause image that the runtime lacks").apply(PAUSE).finds(NOT_USED, &["configure_runtime"]),
        bare("one that it has").containerd("1.7.24", &with_image).apply(PAUSE).quiet()
            .apply("pause_image: 'a.example/pause:10'").finds(NOT_USED, &["which is a.example/pause:9"]),
        bare("its built-in one").runtime("containerd", "1.7.24").apply("pause_image: 'registry.k8s.io/pause:3.8'").quiet()
            .apply("pause_image: 'registry.k8s.io/pause:3.10'").finds(NOT_USED, &["which is registry.k8s.io/pause:3.8"]),
        bare("perhaps its built-in one").runtime("containerd", "2.9.0").apply("pause_image: 'registry.k8s.io/pause:3.10'")
            .finds("warning pause-image-not-used", &["cannot see"]).apply(PAUSE).finds(NOT_USED, &["built-in"]),
        bare("facts that show another").apply(&format!("{PAUSE}, host_facts: {{runtime_pause_image: 'b.example/pause:1'}}")).finds(NOT_USED, &["b.example"]),

        addresses(bare("a join with a node_ip on no interface"), &["192.0.2.20"]).converge(&[], "node_ip: 203.0.113.7").finds("error node-identity", &["203.0.113.7"]),
        addresses(joined("a node_ip that apply has left"), &["192.0.2.20"]).apply("node_ip: 203.0.113.7").finds("warning node-identity", &[])
            .converge(&[], "node_ip: 203.0.113.7").finds("error node-identity", &["203.0.113.7"])
            .status().finds("error drift", &["203.0.113.7"]).shows("settings", r#""live":null"#),

        joined("a service as the reserved cgroup").converge(&[], SERVICE_CGROUP).finds("error missing-cgroup", &["kubelet.service.slice"]),

        joined("a grace period that logind caps").file(LOGIND, "[Login]\nInhibitDelayMaxSec=30\n").converge(&[], LONG_SHUTDOWN).finds("error overridden", &[LOGIND])
            .apply(LONG_SHUTDOWN).status().finds("error drift", &[LOGIND]).shows("settings", r#""live":null"#),
        bare("the cluster's grace period is not the request's").file(LOGIND, "[Login]\nInhibitDelayMaxSec=30\n")
            .converge(&[], "cluster_kubelet_config: {cgroupDriver: systemd, shutdownGracePeriod: 60s}").finds("warning overridden", &[LOGIND]),
    ]
}

#[rustfmt::skip]
fn no_pods() -> Vec<Case> {
    let untyped = "version = 2\n[OLD.containerd.runtimes.runc.options]\nSystemdCgroup = true\n";
    vec![
        bare("a join with two cgroup drivers").edit(CONTAINERD, "true", "false").apply(CLUSTER).finds("warning cgroup-driver-mismatch", &[])
            .converge(&[], CLUSTER).finds("error cgroup-driver-mismatch", &["configure_runtime"])
            .converge(&[], &format!("{CLUSTER}, configure_runtime: true")).quiet().has(CONTAINERD, "SystemdCgroup = true"),
        bare("the cluster's driver is only assumed").edit(CONTAINERD, "true", "false").converge(&[], "").finds("warning cgroup-driver-mismatch", &["assumes"]),
        joined("two drivers from before").edit(CONTAINERD, "true", "false").converge(&[], MAX_PODS).finds("warning cgroup-driver-mismatch", &[])
            .status().finds("warning cgroup-driver-mismatch", &["cgroupfs"]),
        bare("a runtime that starts no pod").containerd("1.7.24", untyped).converge(&[], "").finds("error broken-runtime-config", &["no pod starts"]),

        joined("a new resolvConf that is missing").converge(&[], NO_RESOLVER).finds("error missing-file", &["/run/absent.conf"]),
        joined("an older one").config(CONFIG, "cgroupDriver: systemd\nresolvConf: /run/absent.conf\n").converge(&[], MAX_PODS).finds("warning missing-file", &["/run/absent.conf"])
            .status().finds("warning missing-file", &["/run/absent.conf"]),
        bare("a join with no resolver file at all").delete("/etc/resolv.conf").converge(&[], "").finds("error missing-file", &["/etc/resolv.conf"])
            .file("/run/systemd/resolve/resolv.conf", "nameserver 192.0.2.53\n").converge(&[], "").quiet(),
    ]
}

#[rustfmt::skip]
fn next_boot() -> Vec<Case> {
    let as_a_kubelet_leaves_them = |case: Case| {
        case.file("/proc/sys/vm/overcommit_memory", "1\n").file("/proc/sys/kernel/panic", "10\n").file("/proc/sys/kernel/panic_on_oops", "1\n")
    };
    vec![
        bare("a join with swap that comes back").file("/etc/fstab", SWAP).converge(&[], "").finds("error swap-enabled", &["reboot", "/etc/fstab"]),
        joined("swap that came back before").file("/etc/fstab", SWAP).converge(&[], MAX_PODS).finds("warning swap-enabled", &["reboot"])
            .status().finds("warning swap-enabled", &["reboot"]),
        joined("swap that is no longer allowed").file("/etc/fstab", SWAP).converge(&[], "fail_swap_on: false").quiet()
            .converge(&[], "fail_swap_on: true").finds("error swap-enabled", &["reboot"]),
        as_a_kubelet_leaves_them(joined("sysctls that no file saves")).converge(&[], PROTECT).finds("error sysctl", &["after a reboot"])
            .converge(&[], &format!("{PROTECT}, configure_host: true")).quiet(),
        joined("a file that beats kubejoin's sysctls").file(LATER_SYSCTLS, "net.ipv4.ip_forward=0\n").converge(&[], "configure_host: true").finds("error overridden", &[LATER_SYSCTLS]),
        joined("one that came afterwards").converge(&[], "configure_host: true").file(LATER_SYSCTLS, "net.ipv4.ip_forward=0\n")
            .converge(&[], "configure_host: true").finds("warning overridden", &[LATER_SYSCTLS]),
    ]
}
