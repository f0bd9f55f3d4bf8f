//! The runtime's version against the kubelet's, the restarts after an edit, and files that cannot be edited.

use super::SITE_UNIT;
use super::case::{Case, bare, joined};
use super::runtime_config::CONFIGURE;
use crate::node::FLAGS;
use crate::stock::CONTAINERD;

const MISMATCH: &str = "error cgroup-driver-mismatch";
const BROKEN: &str = "warning broken-runtime-config";
const CRIO_UNIT: &str = "/usr/lib/systemd/system/crio.service";
const CONTAINERD_UNIT: &str = "/usr/lib/systemd/system/containerd.service";
const INSTALLABLE: &str = "[Service]\nExecStart=/usr/bin/containerd\n[Install]\nWantedBy=multi-user.target\n";
const SYSTEMD: &str = "cgroup_driver: systemd";
const CRIO: &str = "/etc/crio/crio.conf";
const TO_CGROUPFS: &str = "container_runtime: crio, configure_runtime: true, cgroup_driver: cgroupfs";
const DAEMON_JSON: &str = "/etc/docker/daemon.json";
const SHARED: &str = "/usr/share/containerd/config.toml";

fn on_docker(name: &str) -> Case {
    joined(name)
        .file(FLAGS, "KUBELET_KUBEADM_ARGS=--container-runtime-endpoint=unix:///var/run/cri-dockerd.sock\n")
        .file(DAEMON_JSON, r#"{"exec-opts": ["native.cgroupdriver=cgroupfs"]}"#)
        .file("/usr/lib/systemd/system/cri-docker.service", "[Service]\nExecStart=/usr/bin/cri-dockerd\n")
}

fn crio_unit(variable: &str) -> String {
    format!("[Service]\nEnvironment={variable}\nExecStart=/usr/bin/crio\n")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let change_driver = "configure_runtime: true, allow: needs-drain";
    vec![
        bare("the kubelet takes the driver from containerd 2").containerd("2.0.0", "version = 3\n").apply("").quiet()
            .apply(SYSTEMD).finds("error no-effect", &["cgroupfs", "configure_runtime"]),
        bare("not from a version that is unknown").containerd("", "version = 3\n").apply(SYSTEMD).finds(MISMATCH, &[]),
        on_docker("nor from an early cri-dockerd").runtime("cri-dockerd", "0.3.16~3-0").apply(SYSTEMD).finds(MISMATCH, &[]),
        on_docker("but from a later one").runtime("cri-dockerd", "0.3.17~3-0").apply(SYSTEMD).never_says("mismatch").finds("error no-effect", &["docker"]),
        bare("containerd is too old").runtime("containerd", "1.5.13-1").version("1.26.1").apply("").finds("error unsupported-runtime", &["1.5.13", "1.6"]),

        joined("the runtime does not start at boot").file(CONTAINERD_UNIT, INSTALLABLE).apply("").finds("warning runtime-down", &["systemctl enable containerd"])
            .link("/etc/systemd/system/multi-user.target.wants/containerd.service", CONTAINERD_UNIT).apply("").never_says("runtime-down"),
        joined("unless the kubelet wants it").file(CONTAINERD_UNIT, INSTALLABLE).file(SITE_UNIT, "[Unit]\nWants=containerd.service\n").apply("").never_says("runtime-down"),

        on_docker("cri-dockerd restarts after Docker").apply(change_driver).responds("restart_required: [docker, cri-docker, kubelet]")
            .rollback().responds("restart_required: [docker, cri-docker, kubelet]").has_original_bytes(DAEMON_JSON),
        bare("Docker without it").file(DAEMON_JSON, "{}").apply("container_runtime: docker, configure_runtime: true").responds("restart_required: [docker]"),
        joined("the kubelet asks for the driver only when it starts").containerd("2.1.9", "version = 3\n").apply(change_driver).responds("restart_required: [containerd, kubelet]"),

        bare("CRI-O 1.32 must move conmon").runtime("cri-o", "1.32.4").file(CRIO, "").apply(TO_CGROUPFS).has(CRIO, "conmon_cgroup = \"pod\""),
        bare("1.33 need not").runtime("cri-o", "1.33.0").file(CRIO, "").apply(TO_CGROUPFS).has(CRIO, "cgroupfs").lacks(CRIO, "conmon"),
        bare("unless a slice is named").runtime("cri-o", "1.33.0").file(CRIO, "[crio.runtime]\nconmon_cgroup = 'a.slice'\n").apply(TO_CGROUPFS).lacks(CRIO, "a.slice"),
        bare("or a handler names one").runtime("cri-o", "1.33.0").file(CRIO, "[crio.runtime.runtimes.crun]\nmonitor_cgroup = 'a.slice'\n")
            .apply(TO_CGROUPFS).has(CRIO, "conmon_cgroup = \"pod\""),
        bare("other than the default").runtime("cri-o", "1.33.0").file(CRIO, "[crio.runtime.runtimes.crun]\nmonitor_cgroup = 'system.slice'\n")
            .apply(TO_CGROUPFS).lacks(CRIO, "conmon"),
        bare("a variable moves CRI-O's config").file(CRIO_UNIT, crio_unit("CONTAINER_CONFIG=/srv/crio.conf")).file(CRIO, "").file("/srv/crio.conf", "")
            .apply(TO_CGROUPFS).has("/srv/crio.conf", "cgroupfs").has_original_bytes(CRIO),
        bare("or its drop-ins").file(CRIO_UNIT, crio_unit("CONTAINER_CONFIG_DIR=/srv/crio.d")).file("/srv/crio.d/a", "[crio.runtime]\ncgroup_manager = 'cgroupfs'\n")
            .apply("container_runtime: crio, cgroup_driver: systemd").finds(MISMATCH, &["/srv/crio.d/a"]),

        bare("Docker refuses a capital").file(DAEMON_JSON, "{\n\"exec-opts\": [\"native.cgroupdriver=Systemd\"]}")
            .apply("container_runtime: docker").finds_at(BROKEN, "does not start", DAEMON_JSON, 2)
            .apply("container_runtime: docker, configure_runtime: true").has(DAEMON_JSON, "=systemd"),
        bare("so does CRI-O").file(CRIO, "[crio.runtime]\ncgroup_manager = 'Systemd'\n").apply("container_runtime: crio").finds_at(BROKEN, "cgroup_manager", CRIO, 2)
            .apply("container_runtime: crio, configure_runtime: true").lacks(CRIO, "Systemd"),
        bare("a daemon.json that is no JSON").file(DAEMON_JSON, "{,}").converge(&[], "container_runtime: docker").finds("error broken-runtime-config", &["JSON"]),

        bare("a config under /usr").file(SHARED, "version = 2\n")
            .file("/usr/lib/systemd/system/containerd.service", format!("[Service]\nEnvironment=FILE={SHARED}\nExecStart=/usr/bin/containerd --config ${{FILE}}\n"))
            .apply("configure_runtime: true, cgroup_driver: cgroupfs")
            .apply(CONFIGURE).finds("error unreadable-node-file", &[SHARED, CONTAINERD, "drop-in"]).has_original_bytes(SHARED),
        bare("a read-only mount").file("/proc/mounts", "/dev/a / ext4 rw 0 0\n/dev/b /etc/containerd ext4 ro,noatime 0 0\n")
            .apply(CONFIGURE).finds("error unreadable-node-file", &["read-only file system"]),
        bare("a writable one over it").file("/proc/mounts", "/dev/a / ext4 ro 0 0\n/dev/b /etc ext4 rw,errors=remount-ro 0 0\n").apply(CONFIGURE).has(CONTAINERD, "pause:7"),
    ]
}
