//! The machine's cgroups.

use super::hardware;
use crate::catalog::field;
use crate::files::{FileError, Files, paths};
use crate::types::CgroupDriver;

pub const MOUNT: &str = "/sys/fs/cgroup";
/// The kubelet wants each of these that the machine has.
pub const V2_CONTROLLERS: [&str; 5] = ["cpu", "cpuset", "memory", "hugetlb", "pids"];
pub const V1_CONTROLLERS: [&str; 7] = ["cpu", "cpuacct", "cpuset", "memory", "systemd", "pids", "hugetlb"];

/// A hybrid layout keeps its controllers on v1, and counts as that.
pub fn cgroup_version(files: &dyn Files) -> Result<Option<u8>, FileError> {
    let signs = [
        ("cgroup.controllers", 2),
        ("memory", 1),
        ("cpu", 1),
        ("cpuset", 1),
        ("pids", 1),
        ("systemd", 1),
        ("unified", 1),
    ];
    for (name, version) in signs {
        if files.exists(&format!("/sys/fs/cgroup/{name}"))? {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// The folder below the mount that the kubelet takes a setting's value for.
pub fn folder(setting: &str, value: &str, driver: CgroupDriver) -> String {
    let clean = paths::absolute(value, "/");
    let names: Vec<String> = match driver {
        CgroupDriver::Cgroupfs => return clean,
        CgroupDriver::Systemd if setting == field::CGROUP_ROOT => {
            clean.split('/').map(|name| name.replace('-', "_")).collect()
        }
        // Of a reserved cgroup only the last part counts, and there a dash nests.
        CgroupDriver::Systemd => {
            let name = paths::file_name(&clean);
            name.strip_suffix(".slice").unwrap_or(name).split('-').map(str::to_owned).collect()
        }
    };
    let names: Vec<String> = names.into_iter().filter(|name| !name.is_empty()).collect();
    let slices: Vec<String> = (1..=names.len()).map(|depth| names[..depth].join("-") + ".slice").collect();
    format!("/{}", slices.join("/"))
}

/// The controllers that the machine has.
pub fn controllers(files: &dyn Files, version: u8) -> Result<Vec<String>, FileError> {
    match version {
        1 => Ok(files
            .list(MOUNT)?
            .iter()
            .flat_map(|path| paths::file_name(path).split(','))
            .map(str::to_owned)
            .collect()),
        _ => Ok(words(files, &format!("{MOUNT}/cgroup.controllers"))?.unwrap_or_default()),
    }
}

fn words(files: &dyn Files, path: &str) -> Result<Option<Vec<String>>, FileError> {
    hardware::one_line(files, path).map(|line| line.split_whitespace().map(str::to_owned).collect()).known()
}

pub enum Cgroup {
    Missing,
    /// Without these controllers. `enabled_later` are those among them that only the root has yet to pass down.
    Exists {
        lacks: Vec<&'static str>,
        enabled_later: Vec<&'static str>,
    },
}

impl Cgroup {
    pub fn read(files: &dyn Files, folder: &str, version: u8) -> Result<Self, FileError> {
        let (of_machine, folder) = (controllers(files, version)?, folder.trim_end_matches('/'));
        let has = |list: &[String], name: &str| list.iter().any(|other| other == name);
        if version == 1 {
            let wanted: Vec<_> = V1_CONTROLLERS.into_iter().filter(|name| has(&of_machine, name)).collect();
            let mut lacks = Vec::new();
            for name in &wanted {
                lacks.extend((!files.is_folder(&format!("{MOUNT}/{name}{folder}"))?).then_some(*name));
            }
            return Ok(if lacks == wanted {
                Self::Missing
            } else {
                Self::Exists { lacks, enabled_later: Vec::new() }
            });
        }
        let Some(own) = words(files, &format!("{MOUNT}{folder}/cgroup.controllers"))? else {
            return Ok(Self::Missing);
        };
        let lacks: Vec<_> =
            V2_CONTROLLERS.into_iter().filter(|name| has(&of_machine, name) && !has(&own, name)).collect();
        let passed_down = words(files, &format!("{MOUNT}/cgroup.subtree_control"))?
            .filter(|_| paths::parent(folder).is_empty());
        let enabled_later = lacks
            .iter()
            .copied()
            .filter(|name| passed_down.as_ref().is_some_and(|list| !has(list, name)))
            .collect();
        Ok(Self::Exists { lacks, enabled_later })
    }
}

#[test]
fn names_map_to_folders_as_in_the_kubelet() {
    let cases = [
        (field::CGROUP_ROOT, "/pods.slice", "/pods.slice.slice"),
        (field::CGROUP_ROOT, "/a/b-c", "/a.slice/a-b_c.slice"),
        (field::CGROUP_ROOT, "/", "/"),
        (field::KUBE_RESERVED_CGROUP, "/system", "/system.slice"),
        (field::KUBE_RESERVED_CGROUP, "/a-b.slice", "/a.slice/a-b.slice"),
        (field::KUBE_RESERVED_CGROUP, "/system.slice/kubelet.service", "/kubelet.service.slice"),
    ];
    for (setting, value, expected) in cases {
        assert_eq!(folder(setting, value, CgroupDriver::Systemd), expected);
    }
}
