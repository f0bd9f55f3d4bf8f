//! Where kubeadm, the kubelet and kubejoin keep their files.

pub const KUBECONFIG: &str = "/etc/kubernetes/kubelet.conf";
pub const BOOTSTRAP_KUBECONFIG: &str = "/etc/kubernetes/bootstrap-kubelet.conf";
pub const CA_CERTIFICATE: &str = "/etc/kubernetes/pki/ca.crt";
pub const CA_KEY: &str = "/etc/kubernetes/pki/ca.key";
pub const STATIC_PODS: &str = "/etc/kubernetes/manifests";

pub const KUBELET_FOLDER: &str = "/var/lib/kubelet";
/// Where systemd starts the kubelet.
pub const WORKING_FOLDER: &str = "/";
pub const CONFIG_FILE: &str = "/var/lib/kubelet/config.yaml";
pub const FLAGS_FILE: &str = "/var/lib/kubelet/kubeadm-flags.env";
pub const INSTANCE_CONFIG: &str = "/var/lib/kubelet/instance-config.yaml";
pub const UNIT_DROP_INS: &str = "/etc/systemd/system/kubelet.service.d";
/// The kubelet's `--cert-dir`, unless it is given another.
pub const CERTIFICATE_FOLDER: &str = "/var/lib/kubelet/pki";
/// Below the kubelet's `--root-dir`.
pub const CPU_MANAGER_STATE: &str = "cpu_manager_state";
pub const MEMORY_MANAGER_STATE: &str = "memory_manager_state";

pub const KERNEL_RELEASE: &str = "/proc/sys/kernel/osrelease";
/// Where systemd-resolved lists the servers behind its stub.
pub const UPSTREAM_RESOLV_CONF: &str = "/run/systemd/resolve/resolv.conf";
pub const USERS: &str = "/etc/passwd";
pub const SUBORDINATE_IDS: [&str; 2] = ["/etc/subuid", "/etc/subgid"];
/// Along the PATH that systemd gives a service.
pub const GETSUBIDS: [&str; 5] = [
    "/usr/local/sbin/getsubids",
    "/usr/local/bin/getsubids",
    "/usr/sbin/getsubids",
    "/usr/bin/getsubids",
    "/bin/getsubids",
];

/// What `configure_host` writes.
pub const SYSCTL_FILE: &str = "/etc/sysctl.d/90-kubejoin.conf";
pub const MODULES_FILE: &str = "/etc/modules-load.d/kubejoin.conf";
pub const CGROUPS_FILE: &str = "/etc/systemd/system/kubelet.service.d/50-kubejoin-cgroups.conf";
pub const HOST_FILES: [&str; 3] = [SYSCTL_FILE, MODULES_FILE, CGROUPS_FILE];

pub const RECORD_FOLDER: &str = "/var/lib/kubejoin";
pub const RECORD: &str = "/var/lib/kubejoin/record.json";
/// Exists from just before `kubeadm join` until the kubelet has been healthy after it.
pub const JOIN_MARKER: &str = "/var/lib/kubejoin/join-started";
/// Holds the Node's name while `leave` runs, since the reset deletes the certificate that has it.
pub const LEAVE_MARKER: &str = "/var/lib/kubejoin/leaving";

pub fn patch_in(folder: &str) -> String {
    format!("{folder}/kubeletconfiguration-kubejoin+merge.yaml")
}

pub fn drop_in_in(folder: &str) -> String {
    format!("{folder}/50-kubejoin.conf")
}

/// `root_dir` is the kubelet's flag, or empty.
pub fn state_file(root_dir: &str, name: &str) -> String {
    let folder = if root_dir.is_empty() { KUBELET_FOLDER } else { root_dir };
    format!("{}/{name}", folder.trim_end_matches('/'))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// As Go's `filepath.Clean` gives it, taken from `folder` if it is relative.
pub fn absolute(path: &str, folder: &str) -> String {
    let mut parts = Vec::new();
    let start = if path.starts_with('/') { "" } else { folder };
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}
