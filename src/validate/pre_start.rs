//! What the kubelet's unit may set up by itself, in an `ExecStartPre`.
//!
//! That comes too late for kubeadm's preflight checks. It also comes too late for a required environment
//! file, which systemd reads before it runs any command.

use crate::files::paths;
use crate::finding::Finding;
use crate::node::Kubelet;
use crate::node::cgroups::MOUNT;
use crate::resolve::Worker;
use crate::systemd::PreStart;

/// Something that the kubelet needs when it starts.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// A file or a folder.
    Path(&'a str),
    /// By its folder below the cgroups' mount.
    Cgroup(&'a str),
    Sysctl,
    NoSwap,
}

/// Programs that provide none of those. No module has a sysctl that the kubelet checks.
const UNRELATED_PROGRAMS: [&str; 12] = [
    "chmod",
    "chown",
    "echo",
    "ip6tables",
    "iptables",
    "logger",
    "modprobe",
    "restorecon",
    "rm",
    "sleep",
    "test",
    "true",
];

/// Makes a note of a finding whose cause the unit may remove.
pub fn excuse(finding: &mut Finding, worker: &Worker, need: Need<'_>) {
    // kubejoin's own drop-in goes when `configure_host` does, so only those of others count.
    if let Some(node) = &worker.node {
        excuse_for(finding, &node.others, need);
    }
}

pub fn excuse_for(finding: &mut Finding, kubelet: &Kubelet, need: Need<'_>) {
    if let Some(command) = kubelet.service.pre_starts.iter().find(|command| may_provide(command, need)) {
        finding.make_note();
        finding.help = format!(
            "The ExecStartPre in {}, may see to that at each start. If it does not: {}",
            command.source, finding.help
        );
    }
}

fn may_provide(command: &PreStart, need: Need<'_>) -> bool {
    let Some((program, arguments)) = command.words.split_first() else { return false };
    // systemd runs a further command after each such word.
    if arguments.iter().any(|word| word == ";") {
        return true;
    }
    match paths::file_name(program) {
        "swapoff" => matches!(need, Need::NoSwap),
        "sysctl" | "systemd-sysctl" => matches!(need, Need::Sysctl),
        "mkdir" | "touch" => arguments.iter().any(|path| may_create(path, need)),
        "cp" | "install" | "ln" | "mv" => matches!(need, Need::Path(_)),
        "mount" => matches!(need, Need::Path(_) | Need::Cgroup(_)),
        // Any other may be a script.
        name => !UNRELATED_PROGRAMS.contains(&name),
    }
}

/// Creating a path also creates the folders above it.
fn may_create(path: &str, need: Need<'_>) -> bool {
    let has_variable = path.contains('$');
    let path = format!("{}/", paths::absolute(path, "/"));
    let as_folder = |needed: &str| format!("{}/", needed.trim_end_matches('/'));
    match need {
        Need::Path(needed) => has_variable || path.starts_with(&as_folder(needed)),
        // Under cgroup v1, a controller's name comes between the two.
        Need::Cgroup(folder) => has_variable || path.starts_with(MOUNT) && path.contains(&as_folder(folder)),
        Need::Sysctl | Need::NoSwap => false,
    }
}
