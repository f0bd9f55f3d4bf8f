//! The files of `configure_host`.

use std::collections::BTreeSet;

use super::{File, Role};
use crate::catalog::kernel::BRIDGE_MODULE;
use crate::files::Mode;
use crate::files::paths::{self, CGROUPS_FILE, MODULES_FILE, SYSCTL_FILE};
use crate::node::BANNER;
use crate::node::cgroups::{MOUNT, V1_CONTROLLERS, V2_CONTROLLERS};
use crate::resolve::{NeededCgroup, Worker};
use crate::types::CgroupDriver;

pub fn files(worker: &Worker) -> Vec<File> {
    if worker.configure_host.is_none() {
        return Vec::new();
    }
    let sysctls = worker.provided_sysctls();
    let modules = if sysctls.keys().any(|key| key.starts_with("net.bridge.")) {
        format!("{BRIDGE_MODULE}\n")
    } else {
        String::new()
    };
    let cgroups: Vec<NeededCgroup> =
        worker.needed_cgroups().into_iter().filter(NeededCgroup::can_be_made).collect();
    let contents = [
        (
            Role::Sysctls,
            SYSCTL_FILE,
            sysctls.iter().map(|(key, value)| format!("{key} = {value}\n")).collect(),
        ),
        (Role::KernelModules, MODULES_FILE, modules),
        (Role::KubeletUnitDropIn, CGROUPS_FILE, unit_drop_in(&cgroups, worker.facts.cgroup_version)),
    ];
    let file = |(role, path, content): (Role, &str, String)| {
        (!content.is_empty()).then(|| File {
            role,
            path: path.to_owned(),
            mode: Mode::FILE,
            sensitive: false,
            content: [BANNER, &content].concat(),
        })
    };
    contents.into_iter().filter_map(file).collect()
}

/// systemd makes a slice that a unit wants, but only with the controllers that it manages itself, and
/// the kubelet wants cpuset and hugetlb too.
fn unit_drop_in(cgroups: &[NeededCgroup], version: Option<u8>) -> String {
    if cgroups.is_empty() {
        return String::new();
    }
    let slices = cgroups
        .iter()
        .filter(|cgroup| cgroup.driver == CgroupDriver::Systemd)
        .map(|cgroup| paths::file_name(&cgroup.folder));
    let wants: String = slices
        .collect::<BTreeSet<_>>()
        .iter()
        .map(|slice| format!("Wants={slice}\nAfter={slice}\n"))
        .collect();
    let script = |folder: &str| match version {
        Some(1) => format!(
            "for c in {}; do [ ! -d {MOUNT}/$$c ] || mkdir -p {MOUNT}/$$c{folder}; done",
            V1_CONTROLLERS.join(" ")
        ),
        _ => {
            let above: Vec<String> =
                folder.match_indices('/').map(|(slash, _)| format!("{MOUNT}{}", &folder[..slash])).collect();
            let enable = format!(
                "for c in {}; do echo +$$c >$$d/cgroup.subtree_control; done",
                V2_CONTROLLERS.join(" ")
            );
            format!("mkdir -p {MOUNT}{folder}; for d in {}; do {enable}; done", above.join(" "))
        }
    };
    let folders: BTreeSet<&str> = cgroups.iter().map(|cgroup| cgroup.folder.as_str()).collect();
    let commands: String = folders
        .into_iter()
        .map(|folder| format!("ExecStartPre=-/bin/sh -c '{}'\n", script(folder)))
        .collect();
    format!("[Unit]\n{wants}\n[Service]\n{commands}")
}
