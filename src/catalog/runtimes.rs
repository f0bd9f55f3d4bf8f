//! Things that a container runtime does in some versions only.

use super::{Release, Releases};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuntimeTrait {
    CriV1,
    CriV1alpha2,
    /// It answers the CRI call `RuntimeConfig`, which tells the kubelet the cgroup driver.
    ReportsCgroupDriver,
    /// An import such as `conf.d/*.toml` is looked for beside the importing file.
    RelativeImportGlobs,
    /// It reads a hosts.toml for each registry, in the folder `config_path`.
    HostsFiles,
    /// The folder `_default` there is for each registry that has none.
    DefaultHosts,
    /// `config_path` may list several folders.
    ListsHostsFolders,
    /// It takes a registry's password from `registry.configs`.
    LoginsInConfig,
    /// A `runtimes` table replaces the built-in handler `runc`, instead of adding to it.
    HandlersReplaceRunc,
    /// A config version that it does not know stops it, instead of being read as 2.
    RefusesNewerConfig,
    /// CRI is split into plugins for runtime and images, and imports merge key by key.
    ConfigVersion3,
    ConfigVersion4,
    /// Each file is moved to the newest layout before the merge, so one with no `version` is too.
    MigratesEachFile,
    /// `registry.config_path` has a value unless the config empties it, so any mirror clashes with it.
    DefaultConfigPath,
    /// It refuses all that is not TOML. Other parsers forgive a few slips.
    StrictToml,
    /// The default of `conmon_cgroup` suits cgroupfs as well.
    ConmonFollowsDriver,
    /// The version is that of Docker itself, which says nothing of cri-dockerd.
    DockerEngine,
}

pub struct RuntimeSpan {
    pub runtime: &'static str,
    pub name: RuntimeTrait,
    versions: &'static [&'static str],
    pub needed_by: Releases,
}

pub static RUNTIME_SPANS: &[RuntimeSpan] = table!(RuntimeSpan, "runtimes");

impl RuntimeSpan {
    /// The first version of each range, and the first one after it.
    pub fn ranges(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        self.versions.iter().map(|range| match range.split_once('-') {
            Some((first, end)) => (first, Some(end)),
            None => (range.trim_end_matches('+'), None),
        })
    }
}
