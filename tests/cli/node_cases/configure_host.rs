//! The files of `configure_host`.

use super::case::{Case, bare, joined};
use super::{ENFORCED_SLICE, MAX_PODS, PROTECT};
use crate::stock::{BRIDGE_FILTER, FORWARDING};

const SYSCTLS: &str = "/etc/sysctl.d/90-kubejoin.conf";
const MODULES: &str = "/etc/modules-load.d/kubejoin.conf";
const CGROUPS: &str = "/etc/systemd/system/kubelet.service.d/50-kubejoin-cgroups.conf";

fn prepared(options: &str) -> String {
    format!("configure_host: true, {options}")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        bare("the host is prepared on request").file(FORWARDING, "0\n").apply(&prepared(PROTECT)).quiet()
            .has(SYSCTLS, "net.ipv4.ip_forward = 1\n").has(SYSCTLS, "vm.overcommit_memory = 1\n").has_no(MODULES).has_no(CGROUPS)
            .shows("diff", "kernel.panic = 10").shows("files", r#""role":"sysctls""#).has_original_bytes(FORWARDING)
            .finds("note host-change", &["sysctl -w", "net.ipv4.ip_forward=1"]),
        bare("converge does not stop for what it provides").file(FORWARDING, "0\n").converge(&[], &prepared(ENFORCED_SLICE)).quiet().has_original_bytes(FORWARDING),
        bare("nothing is written unasked").apply(PROTECT).has_no(SYSCTLS),
        bare("an older kubeadm needs the bridge module").version("1.29.12").delete(BRIDGE_FILTER).apply(&prepared("")).quiet()
            .has(MODULES, "br_netfilter\n").has(SYSCTLS, "bridge-nf-call-iptables = 1").finds("note host-change", &["modprobe br_netfilter"]),
        joined("an upgrade keeps the module").version("1.29.12").apply(&prepared("")).version("1.30.8").apply(&prepared("")).has(MODULES, "br_netfilter"),
        bare("an image gets the files").image().apply(&prepared(PROTECT)).quiet().never_says("host-change").has(SYSCTLS, "kernel.panic = 10"),
        joined("sysctls need no restart").apply(&prepared("")).has(SYSCTLS, "ip_forward").responds("restart_required: []").never_says("host-change"),
        joined("a slice needs a reload and a restart").apply(&prepared(ENFORCED_SLICE)).quiet().has(CGROUPS, "Wants=daemons.slice\n")
            .responds("restart_required: [kubelet], daemon_reload: true").apply(&prepared(MAX_PODS)).has_no(CGROUPS).responds("daemon_reload: true"),
        bare("a name that cannot go into a unit").apply(&prepared("CONFIG: {cgroupRoot: '/a;b'}")).has_no(CGROUPS).finds("warning missing-cgroup", &["letters, digits"]),

        joined("what is no longer needed goes").apply(&prepared(PROTECT)).apply(&prepared(MAX_PODS)).lacks(SYSCTLS, "kernel.panic").apply(MAX_PODS).has_no(SYSCTLS),
        joined("its own file stays while the kubelet needs it to boot").apply(&prepared(PROTECT)).apply(PROTECT).has(SYSCTLS, "kernel.panic = 10").finds("note sysctl", &["stays"])
            .file("/etc/sysctl.d/80-a.conf", "vm.overcommit_memory=1\nkernel.panic=10\nkernel.panic_on_oops=1\n").apply(PROTECT).has_no(SYSCTLS),
        joined("a rollback removes new files").apply(&prepared(ENFORCED_SLICE)).rollback().has_no(SYSCTLS).has_no(CGROUPS).responds("daemon_reload: true"),
        joined("a rollback brings them back").apply(&prepared(PROTECT)).apply(MAX_PODS).rollback().has(SYSCTLS, "kernel.panic = 10"),
        joined("someone else's file of that name stays").file(MODULES, "overlay\n").apply(MAX_PODS).has_original_bytes(MODULES),
        joined("nor is it replaced").file(SYSCTLS, "vm.swappiness = 1\n").apply(&prepared("")).finds("error foreign-file", &[SYSCTLS]).has_original_bytes(SYSCTLS)
            .apply(&prepared("allow: foreign-file")).lacks(SYSCTLS, "swappiness"),
        bare("before the join either").file(CGROUPS, "[Service]\nNice=1\n").apply(&prepared("")).quiet().apply(&prepared(ENFORCED_SLICE)).finds("error foreign-file", &[CGROUPS]),
        joined("its own file is corrected, even without its first line").apply(&prepared("")).file(SYSCTLS, "net.ipv4.ip_forward = 0\n").apply(&prepared("")).quiet().has(SYSCTLS, "ip_forward = 1"),

        joined("a later file wins").file("/etc/sysctl.d/89-a.conf", "net.ipv4.ip_forward=0\n").file("/etc/sysctl.d/95-b.conf", "net.ipv4.ip_forward=1\n").apply(&prepared("")).quiet()
            .file("/usr/lib/sysctl.d/99-c.conf", "# Hardening\nnet/ipv4/ip_forward = 0\n").apply(&prepared(""))
            .finds_at("warning overridden", "net.ipv4.ip_forward", "/usr/lib/sysctl.d/99-c.conf", 2),
    ]
}
