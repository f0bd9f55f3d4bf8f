//! containerd's config as each version reads it, its faults, and the edits. tests/real starts the daemons.

use super::case::{Case, bare, joined};
use crate::stock::{CONTAINERD, CONTAINERD_CONFIG};

pub const CONFIGURE: &str = "configure_runtime: true, pause_image: 'a.example/pause:7'";
const BROKEN: &str = "warning broken-runtime-config";
const REFUSED: &str = "error broken-runtime-config";
const SITE: &str = "/etc/containerd/site.toml";
const DISABLED: &str = "# From the package.\ndisabled_plugins = [\"cri\", \"zfs\"]\n";
const SHORT: &str = "[plugins.cri]\nsandbox_image = 'old:1'\n[plugins.cri.registry.configs.a.auth]\npassword = 'hunter2'\n[plugins.linux]\nshim_debug = true\n";
const MIRRORS: &str = "[OLD.registry]\nconfig_path = '/etc/certs'\n[OLD.registry.mirrors.a]\nendpoint = ['https://b.example']\n";
const MIRROR: &str = "[OLD.registry.mirrors.a]\nendpoint = ['https://b.example']\n";
const NO_TOML: &str = "version = 2\n[plugins\n";
const GPU: &str = "[OLD.containerd.runtimes.gpu]\nruntime_type = 'io.containerd.runc.v2'\n[OLD.containerd.runtimes.vm]\nruntime_type = 'io.containerd.kata.v2'\n";

impl Case {
    /// dpkg lists this package alone.
    pub fn runtime(self, package: &str, version: &str) -> Self {
        let entry = format!("Package: {package}\nStatus: install ok installed\nVersion: {version}\n");
        self.file("/var/lib/dpkg/status", entry)
    }

    /// `OLD` stands for the CRI plugin of config version 2, and `NEW` for the runtime plugin of version 3.
    fn toml(self, path: &str, text: &str) -> Self {
        let text = text.replace("OLD", "plugins.'io.containerd.grpc.v1.cri'");
        self.file(path, text.replace("NEW", "plugins.'io.containerd.cri.v1.runtime'"))
    }

    /// An empty version is an unknown one.
    pub fn containerd(self, version: &str, config: &str) -> Self {
        self.runtime(if version.is_empty() { "other" } else { "containerd" }, version)
            .toml(CONTAINERD, config)
    }
}

fn stock_with(more: &str) -> String {
    format!("{CONTAINERD_CONFIG}{more}")
}

pub fn cases() -> Vec<Case> {
    [readings(), faults(), edits()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn readings() -> Vec<Case> {
    let with_import = CONTAINERD_CONFIG.replace("version = 2", "version = 2\nimports = ['s*.toml']");
    let old_under_3 = CONTAINERD_CONFIG.replace("version = 2", "version = 3");
    let pause = "pause_image: 'old:1'";
    vec![
        bare("1.x takes the short name without a version").containerd("1.7.24", SHORT).apply(pause).never_says("pause-image-not-used"),
        bare("2.1 does not").containerd("2.1.0", SHORT).apply(pause).finds(BROKEN, &["ignores", "version = 2"]).finds("error pause-image-not-used", &[]),
        bare("2.3 does again").containerd("2.3.0", SHORT).apply(pause).quiet(),
        bare("an unknown version is not guessed").containerd("", SHORT).apply("").finds("note not-checked", &["runtime_version"]).never_says("broken"),
        bare("host_facts gives the version").containerd("", SHORT).apply("host_facts: {runtime_version: 2.0.4}").finds(BROKEN, &["ignores"]),
        bare("2.x takes the new names under version 2").containerd("2.1.0", "version = 2\n[NEW.containerd.runtimes.runc.options]\nSystemdCgroup = true\n")
            .version("1.30.3").apply("cgroup_driver: systemd").quiet(),
        bare("a relative glob before 1.7.16").containerd("1.7.15", &with_import).toml(SITE, "[OLD]\n").apply("").quiet(),
        bare("and from then on").containerd("1.7.16", &with_import).toml(SITE, "[OLD]\n").apply("").finds("warning cgroup-driver-mismatch", &[SITE]),
        bare("or from 1.6.29").containerd("1.6.29", &with_import).toml(SITE, "[OLD]\n").apply("").finds("warning cgroup-driver-mismatch", &[SITE]),
        bare("2.2 ignores the old tables under version 3").containerd("2.2.0", &old_under_3).apply("").finds(BROKEN, &["ignores"]),
        bare("2.3 reads them again").containerd("2.3.0", &old_under_3).apply("cgroup_driver: systemd").quiet(),
        bare("but not under version 4").containerd("2.3.0", &old_under_3.replace("= 3", "= 4")).apply("").finds(BROKEN, &["ignores"]),
        bare("a second handler has its own driver").containerd("2.1.0", &stock_with(GPU)).apply("").finds("warning cgroup-driver-mismatch", &["\"gpu\""]).never_says("\\\"vm"),
    ]
}

#[rustfmt::skip]
fn faults() -> Vec<Case> {
    let old_key = stock_with("[OLD]\nsystemd_cgroup = true\n");
    let untyped = "version = 2\n[OLD.containerd.runtimes.runc.options]\nSystemdCgroup = true\n";
    let no_default = stock_with("[OLD.containerd]\ndefault_runtime_name = 'crun'\n");
    vec![
        bare("CRI is disabled").containerd("", DISABLED).apply("").finds_at(BROKEN, "disabled_plugins", CONTAINERD, 2),
        bare("a part of it, in 2.x").containerd("2.0.0", "version = 3\ndisabled_plugins = ['io.containerd.cri.v1.images']\n").apply("").finds(BROKEN, &["without its CRI"]),
        bare("a short name under version 2").containerd("2.0.0", "version = 2\ndisabled_plugins = ['zfs']\n").apply("").finds(BROKEN, &["does not start", "snapshotter.v1.zfs"]),
        bare("systemd_cgroup in 1.x").containerd("1.6.20", &old_key).apply("").finds(BROKEN, &["systemd_cgroup"])
            .apply("configure_runtime: true").finds("note runtime-change", &["systemd_cgroup"]).has(CONTAINERD, "systemd_cgroup = false"),
        bare("2.x ignores it").containerd("2.0.0", &old_key).apply("").quiet(),
        bare("no runtime_type in 1.x").containerd("1.7.24", untyped).apply("").finds(BROKEN, &["runtime_type", "no pod starts"])
            .apply("configure_runtime: true").quiet().has(CONTAINERD, "runtime_type = \"io.containerd.runc.v2\""),
        bare("2.x fills it in").containerd("2.0.0", untyped).apply("").quiet(),
        bare("a driver in quotes").edit(CONTAINERD, "true", "'true'").apply("").finds(BROKEN, &["boolean"]).apply("configure_runtime: true").has(CONTAINERD, "SystemdCgroup = true"),
        bare("a shim that 2.x lacks").containerd("2.0.0", &CONTAINERD_CONFIG.replace("runc.v2", "runc.v1")).apply("").finds(BROKEN, &["runc.v1"]),
        bare("a key of the old shim").edit(CONTAINERD, "runtime_type", "runtime_root = '/a'\nruntime_type").apply("").finds(BROKEN, &["runtime_root"]),
        bare("no such default handler").containerd("2.0.0", &no_default).apply("").finds(BROKEN, &["crun"]).apply(CONFIGURE).finds(REFUSED, &["crun"]),
        bare("other handlers displace runc in 1.x").containerd("1.7.24", &format!("version = 2\n{GPU}")).apply("").finds(BROKEN, &["\"runc\""])
            .apply("configure_runtime: true").has(CONTAINERD, "runtimes.runc]").apply("").quiet(),
        bare("mirrors beside config_path").containerd("", &stock_with(MIRRORS)).apply("").finds(BROKEN, &["mirrors", "config_path"]).never_says("b.example"),
        bare("2.2.1 has a config_path of its own").containerd("2.2.1", &stock_with(MIRROR)).apply("").finds(BROKEN, &["default config_path", "without its CRI"]),
        bare("unless it is emptied").containerd("2.2.1", &stock_with(&MIRRORS.replace("/etc/certs", ""))).apply("").quiet(),
        bare("2.2.2 has none beside mirrors").containerd("2.2.2", &stock_with(MIRROR)).apply("").quiet(),
        bare("a version would wake that mirror").containerd("2.2.0", MIRROR).apply(CONFIGURE).finds("error unreadable-node-file", &["after the edit", "config_path"]),
        bare("a config that is no TOML").containerd("2.1.9", NO_TOML).apply("").finds_at(BROKEN, "not valid TOML", CONTAINERD, 2)
            .converge(&[], "").finds(REFUSED, &["does not start"])
            .apply(CONFIGURE).finds("error unreadable-node-file", &["not valid TOML"]).never_says("broken-runtime-config"),
        bare("1.x forgives some slips").containerd("1.7.24", NO_TOML).converge(&[], "").finds(BROKEN, &["unlikely to start", CONTAINERD]),
        bare("version 3 stops late 1.x").containerd("1.7.17", "version = 3\n").apply(CONFIGURE).finds(REFUSED, &["does not start"]),
        bare("early 1.x reads it as 2").containerd("1.6.31", "version = 3\n").apply("").finds(BROKEN, &["ignores"]),
        bare("version 4 before 2.3").containerd("2.2.1", "version = 4\n").apply("").finds(BROKEN, &["version 4"]),
        bare("and in 2.3").containerd("2.3.0", "version = 4\n").apply(CONFIGURE).quiet().has(CONTAINERD, "pinned_images"),
        bare("2.3 and a newer import").containerd("2.3.0", "version = 2\nimports = ['site.toml']\n").toml(SITE, "version = 3\n").apply("").finds_at(BROKEN, "above", SITE, 1),
    ]
}

#[rustfmt::skip]
fn edits() -> Vec<Case> {
    let on_each_version = ["1.6.20", "2.1.9", "2.3.0", ""].map(|version| {
        bare(&format!("Docker's config under {version:?}")).containerd(version, DISABLED).apply(CONFIGURE).quiet()
            .has(CONTAINERD, "# From the package.\ndisabled_plugins = [\"io.containerd.snapshotter.v1.zfs\"]\nversion = 2\n")
            .has(CONTAINERD, "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\n  SystemdCgroup = true")
            .apply(CONFIGURE).responds("changed: false")
    });
    let others = [
        joined("every short name is renamed, and comes back").containerd("1.7.24", &format!("imports = ['site.toml']\n{SHORT}")).toml(SITE, "version = 1\n[plugins.opt]\n")
            .apply(&format!("{CONFIGURE}, allow: needs-drain")).lacks(CONTAINERD, "plugins.cri").has(CONTAINERD, "\"io.containerd.runtime.v1.linux\"")
            .has(SITE, "version = 2\n[plugins.\"io.containerd.internal.v1.opt\"]")
            .rollback().has_original_bytes(CONTAINERD).has_original_bytes(SITE),
        bare("right values that an upgrade would lose").containerd("1.7.24", SHORT)
            .apply("configure_runtime: true, cgroup_driver: cgroupfs, pause_image: 'old:1'").has(CONTAINERD, "version = 2"),
        bare("nothing to set").containerd("1.7.24", "# Empty.\n").apply("configure_runtime: true, cgroup_driver: cgroupfs").has_original_bytes(CONTAINERD),
        bare("both names of one plugin").containerd("1.7.24", &format!("{SHORT}[OLD]\n")).apply(CONFIGURE).finds("error unreadable-node-file", &["two config versions"]),
        bare("an ignored table that would break CRI").containerd("1.7.24", MIRRORS).apply(CONFIGURE).finds("error unreadable-node-file", &["after the edit"]),
        joined("an ignored table takes effect under pods").containerd("1.7.24", "[OLD.containerd]\nsnapshotter = 'zfs'\n")
            .apply("configure_runtime: true, allow: needs-drain").finds("warning runtime-change", &["running pods"]),
        bare("each runc handler gets the driver").containerd("1.7.24", &stock_with(GPU)).apply("configure_runtime: true")
            .has(CONTAINERD, "gpu.options]\n  SystemdCgroup = true").lacks(CONTAINERD, "vm.options"),
        bare("also one that names the other driver").containerd("1.7.24", &stock_with(&format!("{GPU}[OLD.containerd.runtimes.gpu.options]\nSystemdCgroup = false\n")))
            .apply("configure_runtime: true").lacks(CONTAINERD, "false").has(CONTAINERD, "gpu.options]\nSystemdCgroup = true"),
        bare("2.x and a file of comments only").containerd("2.1.9", "#disabled_plugins = [\"cri\"]\n").apply(CONFIGURE)
            .has(CONTAINERD, "version = 2").has(CONTAINERD, "grpc.v1.cri").has(CONTAINERD, "SystemdCgroup = true").lacks(CONTAINERD, "plugins.cri"),
        bare("2.3 gets its values in the old tables that it reads").containerd("2.3.0", &format!("version = 3\n[OLD]\nsandbox_image = 'old:1'\n{GPU}"))
            .apply(CONFIGURE).lacks(CONTAINERD, "old:1").lacks(CONTAINERD, "cri.v1.runtime").has(CONTAINERD, "gpu.options]\n  SystemdCgroup = true"),
        bare("and otherwise in the new ones").containerd("2.3.0", "version = 3\n[OLD]\nstream_server_port = '0'\n")
            .apply(CONFIGURE).has(CONTAINERD, "pinned_images").has(CONTAINERD, "cri.v1.runtime").lacks(CONTAINERD, "sandbox_image"),
        bare("the new layout wins under 2.x").containerd("2.1.9", &stock_with("[NEW.containerd.runtimes.runc.options]\nSystemdCgroup = false\n"))
            .apply("configure_runtime: true").lacks(CONTAINERD, "false"),
    ];
    on_each_version.into_iter().chain(others).collect()
}
