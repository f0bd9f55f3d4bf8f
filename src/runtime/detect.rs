//! Which runtimes a node has, and which its kubelet uses.

use std::os::unix::fs::FileTypeExt;

use super::{containerd, crio, docker};
use crate::host::systemd::Service;
use crate::host::{CONFIG_FILE, KubeletFiles, Root};
use crate::types::Runtime;

const DOCKERSHIM: &str = "dockershim.sock";

/// What there are signs of.
#[derive(Default, PartialEq)]
struct Signs {
    containerd: bool,
    crio: bool,
    docker: bool,
    cri_dockerd: bool,
    dockershim: bool,
}

/// The runtimes that a kubelet could use: those with a socket, or if none has one, those with a config.
pub fn installed_runtimes(root: &Root) -> Vec<Runtime> {
    let signs =
        Some(sockets(root)).filter(|signs| *signs != Signs::default()).unwrap_or_else(|| configs(root));
    // Docker brings a containerd of its own.
    let containerd = signs.containerd && !signs.dockershim && !containerd::is_cri_disabled(root);
    let ready = [
        (Runtime::Containerd, containerd),
        (Runtime::Crio, signs.crio),
        (Runtime::Docker, signs.cri_dockerd || signs.dockershim),
    ];
    let ready: Vec<Runtime> = ready.into_iter().filter_map(|(runtime, is)| is.then_some(runtime)).collect();
    match signs {
        _ if !ready.is_empty() => ready,
        Signs { docker: true, .. } => vec![Runtime::Docker],
        Signs { containerd: true, .. } => vec![Runtime::Containerd],
        _ => ready,
    }
}

/// Whether anything shows that the node has this runtime. Without that, its defaults would be a guess.
pub fn has_runtime(root: &Root, runtime: Runtime) -> bool {
    let shows = |signs: Signs| match runtime {
        Runtime::Containerd => signs.containerd,
        Runtime::Crio => signs.crio,
        Runtime::Docker => signs.docker || signs.cri_dockerd,
    };
    shows(configs(root)) || root.is_live() && shows(sockets(root))
}

fn sockets(root: &Root) -> Signs {
    let has = |name: &str| {
        ["/run", "/var/run"].iter().any(|folder| {
            let file = root.resolve(&format!("{folder}/{name}")).and_then(|real| real.metadata());
            file.is_ok_and(|file| file.file_type().is_socket() || !root.is_live())
        })
    };
    let docker = has("docker.sock");
    Signs {
        containerd: has("containerd/containerd.sock"),
        crio: has("crio/crio.sock"),
        docker,
        cri_dockerd: has("cri-dockerd.sock"),
        // The kubelet leaves this socket behind when a node moves off Docker.
        dockershim: has(DOCKERSHIM) && (docker || !root.is_live()),
    }
}

fn configs(root: &Root) -> Signs {
    Signs {
        containerd: root.exists(&containerd::main_path(root)),
        crio: root.exists(crio::MAIN_FILE) || root.list(crio::DROP_INS).is_ok_and(|files| !files.is_empty()),
        docker: root.exists(docker::DAEMON_JSON),
        cri_dockerd: matches!(Service::read(root, docker::SHIM_SERVICE), Ok(Some(_))),
        dockershim: false,
    }
}

/// The socket that the kubelet is told to use.
pub fn kubelet_endpoint(root: &Root) -> Option<String> {
    let files = KubeletFiles::on(root);
    let mut arguments = files.arguments().unwrap_or_default();
    arguments.extend(files.extra_arguments().unwrap_or_default().into_iter().flat_map(|(_, more)| more));
    let flag = |name: &str| arguments.iter().rfind(|flag| flag.name == name).map(|flag| flag.value.clone());
    // kubeadm gave dockershim no endpoint, only a network plugin.
    let dockershim = match flag("container-runtime") {
        Some(kind) => kind == "docker",
        None => flag("network-plugin").is_some(),
    };
    if dockershim {
        return Some(format!("/var/run/{DOCKERSHIM}"));
    }
    flag("container-runtime-endpoint").or_else(|| {
        ["/var/lib/kubelet/instance-config.yaml", CONFIG_FILE].into_iter().find_map(|path| {
            let config = files.documents(path).ok()?;
            config
                .first()?
                .get("containerRuntimeEndpoint")?
                .text()
                .filter(|endpoint| !endpoint.is_empty())
                .map(str::to_owned)
        })
    })
}
