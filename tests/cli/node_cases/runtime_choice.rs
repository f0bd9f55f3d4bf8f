//! Which runtime a node joins with, and when the join has to name its socket.

use super::case::{Case, bare};
use crate::node::JOIN_FILE;
use crate::stock::{CONTAINERD, CONTAINERD_CONFIG};

const CONTAINERD_SOCKET: &str = "/run/containerd/containerd.sock";
const CRIO_SOCKET: &str = "/run/crio/crio.sock";
const DOCKER_SOCKET: &str = "/run/docker.sock";
const DAEMON_JSON: &str = "/etc/docker/daemon.json";
const CRIO: &str = "/etc/crio/crio.conf";
const SHIM_UNIT: &str = "/usr/lib/systemd/system/cri-docker.service";
const ON_SYSTEMD: &str = r#"{"exec-opts": ["native.cgroupdriver=systemd"]}"#;
const ON_CGROUPFS: &str = r#"{"exec-opts": ["native.cgroupdriver=cgroupfs"]}"#;

/// Docker runs, and so does the stock machine's containerd.
fn with_docker(name: &str) -> Case {
    bare(name).file(DOCKER_SOCKET, "").file(CONTAINERD_SOCKET, "").file(DAEMON_JSON, ON_SYSTEMD)
}

/// As Docker's own packages leave it.
fn docker_ce(name: &str) -> Case {
    with_docker(name).file(CONTAINERD, "disabled_plugins = [\"cri\"]\n")
}

fn left_to_kubeadm(case: Case) -> Case {
    case.apply("").quiet().lacks(JOIN_FILE, "criSocket")
}

fn names(socket: &'static str, case: Case) -> Case {
    case.apply("").quiet().has(JOIN_FILE, "criSocket").has(JOIN_FILE, socket)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        left_to_kubeadm(bare("containerd alone").file(CONTAINERD_SOCKET, "")),
        left_to_kubeadm(bare("CRI-O alone, not started yet").delete(CONTAINERD).file(CRIO, "")),
        left_to_kubeadm(docker_ce("Docker alone, under dockershim").version("1.23.6")),
        left_to_kubeadm(with_docker("Docker's containerd has no config").delete(CONTAINERD).version("1.23.6")),
        left_to_kubeadm(with_docker("a later kubeadm does not look for Docker")),

        names("/var/run/cri-dockerd.sock", docker_ce("cri-dockerd beside Docker's containerd").file("/run/cri-dockerd.sock", "")),
        names("/var/run/cri-dockerd.sock", docker_ce("cri-dockerd is not started yet").file(SHIM_UNIT, "[Service]\nExecStart=/usr/bin/cri-dockerd\n")),
        names("/var/run/crio/crio.sock", docker_ce("CRI-O beside Docker's containerd").file(CRIO_SOCKET, "")),
        names(CONTAINERD_SOCKET, bare("a stopped CRI-O may run by the join").file(CONTAINERD_SOCKET, "").file(CRIO, "")),
        names(CONTAINERD_SOCKET, bare("kubeadm 1.13 assumes Docker").image().version("1.13.12").edit(CONTAINERD, "true", "false")),
        names("/data/containerd.sock", bare("containerd listens elsewhere").file(CONTAINERD, format!("{CONTAINERD_CONFIG}[grpc]\naddress = '/data/containerd.sock'\n"))),
        names("/data/containerd.sock", bare("by a flag").file("/etc/systemd/system/containerd.service", "[Service]\nExecStart=/usr/bin/containerd -a /data/containerd.sock\n")),
        names("/data/crio.sock", bare("so does CRI-O").delete(CONTAINERD).file(CRIO, "[crio.api]\nlisten = '/data/crio.sock'\n")),
        docker_ce("the detected socket is no setting of kubejoin's").file("/run/cri-dockerd.sock", "").apply("")
            .has(JOIN_FILE, "cri-dockerd.sock").lacks("/var/lib/kubejoin/record.json", "cri-dockerd.sock"),

        with_docker("kubeadm 1.23 would take Docker before containerd").file(DAEMON_JSON, ON_CGROUPFS).version("1.23.6")
            .apply("").finds("warning unknown-runtime", &["Docker beside containerd"]).has(JOIN_FILE, CONTAINERD_SOCKET)
            .apply("container_runtime: containerd").quiet(),
        docker_ce("Docker is of no use without cri-dockerd").file(DAEMON_JSON, ON_CGROUPFS)
            .apply("").finds("warning broken-runtime-config", &["disabled_plugins"])
            .apply("configure_runtime: true").lacks(CONTAINERD, "\"cri\"").has_original_bytes(DAEMON_JSON).responds("restart_required: [containerd]"),
        with_docker("dockershim's socket is left over").file("/run/dockershim.sock", "").file(DAEMON_JSON, ON_CGROUPFS).apply("").quiet(),
    ]
}
