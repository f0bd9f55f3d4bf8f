//! Reads the kernel's side of a running machine, and what the kubelet's settings point at there.
//!
//! What goes wrong here stays in the snapshot, and is reported by the rule that needs the file.

use std::collections::BTreeMap;

use crate::catalog::kernel::{IPV4_FORWARDING, IPV6_FORWARDING, KUBELET_SYSCTLS};
use crate::catalog::{field, flag};
use crate::files::paths::{
    GETSUBIDS, KERNEL_RELEASE, KUBELET_FOLDER, RESOLV_CONF, SUBORDINATE_IDS, UPSTREAM_RESOLV_CONF, USERS,
    meanings,
};
use crate::files::{Files, Seen};
use crate::node::cgroups::{self, Cgroup};
use crate::node::{credential_providers, hardware, swap, sysctl};
use crate::settings::Settings;
use crate::system::Host;
use crate::systemd::conf_files::conf_lines;
use crate::types::{CgroupDriver, Quantity};

/// Gives the size of the disk under each `--root-dir`.
pub fn read(
    files: &dyn Files,
    settings: &[Settings],
    cgroup_version: Option<u8>,
    host: Option<&dyn Host>,
) -> BTreeMap<String, Seen<Quantity>> {
    let values =
        |name: &'static str| settings.iter().filter_map(move |settings| settings.get(name)?.value.as_str());
    let paths = |name| values(name).filter(|path| path.starts_with('/'));
    drop((sysctl::Saved::read(files), swap::at_boot(files)));
    if hardware::is_running(files) != Ok(true) {
        return BTreeMap::new();
    }
    let sysctls =
        KUBELET_SYSCTLS.map(|(key, _)| key).into_iter().chain(IPV4_FORWARDING).chain(IPV6_FORWARDING);
    sysctls.for_each(|key| _ = sysctl::live(files, key));
    drop((hardware::huge_pages(files), conf_lines(files, "systemd/logind.conf.d")));
    values(field::RESOLV_CONF).flat_map(meanings).for_each(|path| _ = files.bytes(&path));
    [RESOLV_CONF, KERNEL_RELEASE, USERS]
        .into_iter()
        .chain(SUBORDINATE_IDS)
        .for_each(|path| _ = files.bytes(path));
    GETSUBIDS.into_iter().chain([UPSTREAM_RESOLV_CONF]).for_each(|path| _ = files.metadata(path));
    for config in paths(flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG) {
        for file in credential_providers::config_files(files, config).into_iter().flatten() {
            for (folder, (name, _)) in paths(flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR)
                .flat_map(|folder| credential_providers::names(&file).map(move |named| (folder, named)))
            {
                files.metadata(&credential_providers::program(folder, name));
            }
        }
    }
    if let Some(version) = cgroup_version {
        drop(cgroups::controllers(files, version));
        for name in [field::CGROUP_ROOT, field::KUBE_RESERVED_CGROUP, field::SYSTEM_RESERVED_CGROUP] {
            let folders = values(name).flat_map(|value| {
                [CgroupDriver::Systemd, CgroupDriver::Cgroupfs]
                    .map(|driver| cgroups::folder(name, value, driver))
            });
            folders.for_each(|folder| _ = Cgroup::read(files, &folder, version));
        }
    }
    let folders = paths(flag::ROOT_DIR).chain([KUBELET_FOLDER]);
    folders.filter_map(|folder| Some((folder.to_owned(), host?.disk_size(folder)))).collect()
}
