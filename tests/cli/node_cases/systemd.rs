//! How systemd builds the kubelet's command line. Most rows show it by whether `--max-pods=9` arrives.

use super::case::{Case, joined};
use super::{MAX_PODS, SITE_UNIT};
use crate::stock::{DEFAULTS, KUBEADM_UNIT, UNIT};

const ALIAS: &str = "/etc/systemd/system/node-agent.service";
const ALIAS_DROP_IN: &str = "/etc/systemd/system/node-agent.service.d/20-site.conf";
const ASSIGNMENT: &str = "KUBELET_EXTRA_ARGS=--max-pods=9\n";
const ENVIRONMENT: &str = "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=9\n";
const GLOB: &str = "[Service]\nEnvironmentFile=-/etc/kubelet.d/*.env\n";

fn arrives_from(file: &'static str, case: Case) -> Case {
    case.apply(MAX_PODS).finds("error overridden", &[file])
}

fn never_arrives(case: Case) -> Case {
    case.apply(MAX_PODS).never_says("overridden")
}

fn drop_in_counts(file: &'static str) -> Case {
    arrives_from(file, joined(file).delete(DEFAULTS).file(file, ENVIRONMENT))
}

fn with_alias_drop_in(name: &str) -> Case {
    joined(name).delete(DEFAULTS).file(ALIAS_DROP_IN, ENVIRONMENT)
}

fn named_by_unit(name: &str, node_name: &str) -> Case {
    let unit = format!("[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--hostname-override={node_name}\n");
    joined(name).delete(DEFAULTS).file(SITE_UNIT, unit)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        drop_in_counts(SITE_UNIT),
        drop_in_counts("/run/systemd/system/kubelet.service.d/20-site.conf"),
        drop_in_counts("/etc/systemd/system/service.d/20-site.conf"),
        drop_in_counts("/etc/systemd/system.control/kubelet.service.d/20-site.conf"),
        drop_in_counts("/run/systemd/generator/kubelet.service.d/20-site.conf"),
        never_arrives(joined("a drop-in must end in .conf").delete(DEFAULTS).file("/etc/systemd/system/kubelet.service.d/20-site.conf.bak", ENVIRONMENT)),
        never_arrives(joined("of equal names the earlier folder wins").delete(DEFAULTS)
            .file("/usr/lib/systemd/system/kubelet.service.d/20-site.conf", ENVIRONMENT).file(SITE_UNIT, "[Service]\n")),
        never_arrives(joined("a file beats a later Environment").file(SITE_UNIT, ENVIRONMENT)),

        arrives_from(ALIAS_DROP_IN, with_alias_drop_in("a drop-in under an alias").link(ALIAS, UNIT)),
        never_arrives(with_alias_drop_in("no such alias")),
        never_arrives(with_alias_drop_in("a copy is another service").file(ALIAS, "[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=10\n")),
        never_arrives(with_alias_drop_in("the unit's own name wins").link(ALIAS, UNIT).file(SITE_UNIT, "[Service]\n")),

        named_by_unit("the host name", "%H").apply(MAX_PODS).quiet(),
        named_by_unit("its first part", "%l").file("/proc/sys/kernel/hostname", "worker.example\n").apply(MAX_PODS).quiet(),
        named_by_unit("a percent sign", "%%H").apply(MAX_PODS).finds("warning node-identity", &["%H"]),
        joined("a specifier in the command").edit(KUBEADM_UNIT, "$KUBELET_EXTRA_ARGS", "--hostname-override=%H").apply(MAX_PODS).quiet(),
        arrives_from("/run/kubelet.env", joined("and in a file's path").file(SITE_UNIT, "[Service]\nEnvironmentFile=-%t/%N.env\n").file("/run/kubelet.env", ASSIGNMENT)),

        arrives_from("/etc/kubelet.d/b.env", joined("a glob").file(SITE_UNIT, GLOB).file("/etc/kubelet.d/b.env", ASSIGNMENT)),
        never_arrives(joined("a glob's last match wins").file(SITE_UNIT, GLOB)
            .file("/etc/kubelet.d/a.env", ASSIGNMENT).file("/etc/kubelet.d/b.env", "KUBELET_EXTRA_ARGS=--v=2\n")),
        never_arrives(joined("a file that the unit does not name").file("/etc/sysconfig/kubelet", ASSIGNMENT)),
        arrives_from("/etc/sysconfig/kubelet", joined("the unit of the RPM package").edit(KUBEADM_UNIT, DEFAULTS, "/etc/sysconfig/kubelet")
            .file("/etc/sysconfig/kubelet", ASSIGNMENT)),
        joined("a required file is missing").file(SITE_UNIT, "[Service]\nEnvironmentFile=/etc/site.env\n")
            .apply(MAX_PODS).finds("warning missing-file", &["/etc/site.env"]),
        joined("an optional file is missing").file(SITE_UNIT, "[Service]\nEnvironmentFile=-/etc/site.env\n").apply(MAX_PODS).quiet(),

        never_arrives(joined("an export line is dropped").file(DEFAULTS, format!("export {ASSIGNMENT}"))),
        joined("a Latin-1 comment").file(DEFAULTS, b"# r\xe9glages\nKUBELET_EXTRA_ARGS=\n").apply(MAX_PODS).quiet(),
        arrives_from(DEFAULTS, joined("a value after a Latin-1 comment").file(DEFAULTS, b"# r\xe9glages\nKUBELET_EXTRA_ARGS=--max-pods=9\n")),
        arrives_from(SITE_UNIT, joined("a Latin-1 comment in a unit").delete(DEFAULTS)
            .file(SITE_UNIT, b"# r\xe9glages\n[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=9\n")),
        never_arrives(joined("a Latin-1 value voids the file").file(DEFAULTS, b"KUBELET_EXTRA_ARGS=--max-pods=9\nSITE=Orl\xe9ans\n")),
        arrives_from(DEFAULTS, joined("text after a closing quote belongs to the value").file(DEFAULTS, "KUBELET_EXTRA_ARGS=\"--v=2 \"--max-pods=9\n")),
        never_arrives(joined("blanks after a closing quote vanish").file(DEFAULTS, "KUBELET_EXTRA_ARGS=\"--cert-dir=/a\" --max-pods=9\n")),
    ]
}
