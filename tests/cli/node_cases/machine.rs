//! The machine and its container runtime.

use super::MAX_PODS;
use super::case::{Case, bare, empty, joined};
use crate::node::JOIN_FILE;
use crate::stock::{CONTAINERD, DEFAULTS};

pub fn cgroup_v1(name: &str) -> Case {
    let controllers = ["memory", "cpu", "cpuacct", "cpuset", "devices", "freezer", "pids"];
    let case = bare(name).version("1.35.0").delete("/sys/fs/cgroup/cgroup.controllers");
    controllers.iter().fold(case, |case, name| case.file(&format!("/sys/fs/cgroup/{name}/tasks"), ""))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        bare("a healthy bare node").apply("CONFIG: {maxPods: 57, kubeReserved: {cpu: 500m, memory: 1Gi}}").quiet().responds("joined: false"),
        joined("a healthy joined node").apply(MAX_PODS).quiet().responds("joined: true, restart_required: [kubelet]"),
        bare("swap is on").file("/proc/swaps", "Filename Type\n/swap file\n").apply(MAX_PODS).finds("error swap-enabled", &["fail_swap_on"]),
        bare("the node already allows swap").version("1.22.4").file("/proc/swaps", "Filename Type\n/swap file\n")
            .file(DEFAULTS, "KUBELET_EXTRA_ARGS=--fail-swap-on=false\n").apply("").has(JOIN_FILE, "Swap"),
        bare("swap cannot be read").delete("/proc/swaps").file("/proc/swaps/a", "").apply("").finds("note not-checked", &["/proc/swaps"]),
        bare("the runtime's config cannot be read").file(CONTAINERD, b"# r\xe9glages\n").apply("").finds("note not-checked", &["config.toml, line 1"]),
        cgroup_v1("cgroup v1").apply("").finds("error cgroup-v1", &["failCgroupV1"]),
        cgroup_v1("the node already allows cgroup v1").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--fail-cgroupv1=false\n")
            .apply("").has(JOIN_FILE, "SystemVerification"),
        bare("a kubelet from before cgroup v2").version("1.18.8").apply("").finds("error cgroup-v2", &["1.18", "1.19 and later"]),
        bare("the first kubelet for cgroup v2").version("1.19.0").apply("").responds("ok: true"),
        cgroup_v1("an old kubelet on cgroup v1").version("1.18.8").apply("").responds("ok: true"),
        bare("a missing key file").apply("CONFIG: {tlsCertFile: /etc/a.crt, tlsPrivateKeyFile: /etc/a.key}").finds("warning missing-file", &["/etc/a.key"]),

        bare("two runtimes").file("/run/containerd/containerd.sock", "").file("/run/crio/crio.sock", "")
            .apply(MAX_PODS).finds("error unknown-runtime", &["containerd and crio"]),
        empty("no runtime to configure").apply("configure_runtime: true").finds("error unknown-runtime", &["container_runtime"]),
        joined("the runtime's driver changes under running pods").edit(CONTAINERD, "true", "false")
            .apply("configure_runtime: true").finds("error needs-drain", &["needs-drain:"]),
        bare("the runtime's driver changes before the join").edit(CONTAINERD, "true", "false")
            .apply("configure_runtime: true").has(CONTAINERD, "SystemdCgroup = true"),
        joined("a new pause image needs no drain").apply("configure_runtime: true, pause_image: 'a.example/pause:9'").has(CONTAINERD, "pause:9"),
    ]
}
