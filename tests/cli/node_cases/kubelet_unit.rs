//! Whether the kubelet's unit reads the files that kubeadm and kubejoin write.

use super::case::{Case, bare, joined};
use super::{MAX_PODS, SITE_UNIT};
use crate::node::DROP_IN;
use crate::stock::{DEFAULTS, KUBEADM_UNIT, KUBEADM_UNIT_TEXT, UNIT};

const OWN_UNIT: &str = "/etc/systemd/system/kubelet.service";
const BOOTSTRAP_FLAG: &str = "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf";
const KUBECONFIG_FLAG: &str = "--kubeconfig=/etc/kubernetes/kubelet.conf";

fn without(flag: &'static str, case: Case) -> Case {
    case.edit(KUBEADM_UNIT, flag, "")
}

fn refused(case: Case, words: &[&'static str]) -> Case {
    case.apply(MAX_PODS).finds("error kubelet-unit", words)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        refused(joined("a unit that reads none of kubeadm's files").delete(KUBEADM_UNIT)
            .file(OWN_UNIT, "[Service]\nEnvironmentFile=-/etc/kubernetes/kubelet.env\nExecStart=/usr/local/bin/kubelet $KUBELET_ARGS\n")
            .file("/etc/kubernetes/kubelet.env", "KUBELET_ARGS=\"--config=/etc/kubernetes/kubelet-config.yaml\"\n")
            .config("/etc/kubernetes/kubelet-config.yaml", "maxPods: 200\n"), &[OWN_UNIT]),
        refused(bare("a unit without kubeadm's drop-in").delete(KUBEADM_UNIT), &[UNIT, "KUBELET_KUBEADM_ARGS"]),
        refused(joined("the command leaves kubeadm's flags out").edit(KUBEADM_UNIT, " $KUBELET_KUBEADM_ARGS", ""), &[KUBEADM_UNIT]),
        refused(joined("the flags file is not read").edit(KUBEADM_UNIT, "EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\n", ""), &[KUBEADM_UNIT]),
        refused(joined("a later drop-in clears the environment files").file(SITE_UNIT, "[Service]\nEnvironmentFile=\n"), &["kubelet.service"]),
        refused(joined("a later file replaces kubeadm's flags").file(DEFAULTS, "KUBELET_KUBEADM_ARGS=--v=2\n"), &["KUBELET_KUBEADM_ARGS"]),
        refused(joined("another --config").edit(KUBEADM_UNIT, "/var/lib/kubelet/config.yaml", "/etc/site.yaml").config("/etc/site.yaml", ""), &[KUBEADM_UNIT, "/etc/site.yaml"]),
        refused(joined("a later --config").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--config /etc/site.yaml\n").config("/etc/site.yaml", ""), &["/etc/site.yaml"]),
        refused(joined("no --config").edit(KUBEADM_UNIT, " $KUBELET_CONFIG_ARGS", ""), &[KUBEADM_UNIT, "--config"]),
        refused(joined("two commands").edit(KUBEADM_UNIT, "ExecStart=\n", ""), &[KUBEADM_UNIT, "ExecStart"]),

        without(BOOTSTRAP_FLAG, bare("a unit without --bootstrap-kubeconfig")).apply("").finds("warning kubelet-unit", &[KUBEADM_UNIT, BOOTSTRAP_FLAG, "cannot finish"]),
        without(KUBECONFIG_FLAG, bare("a unit without --kubeconfig")).apply("").finds("warning kubelet-unit", &[KUBEADM_UNIT, KUBECONFIG_FLAG, "cannot finish"]),
        bare("a later --bootstrap-kubeconfig").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--bootstrap-kubeconfig=/etc/site.conf\n")
            .apply("").finds_at("warning kubelet-unit", "/etc/site.conf", DEFAULTS, 1),
        without(KUBECONFIG_FLAG, joined("a joined node without --kubeconfig")).apply("").finds("warning kubelet-unit", &["never contacts the cluster"]),
        without(BOOTSTRAP_FLAG, joined("a joined node needs no --bootstrap-kubeconfig")).apply(MAX_PODS).quiet(),
        without(BOOTSTRAP_FLAG, bare("the request gives --bootstrap-kubeconfig"))
            .apply("kubelet_extra_arguments: {bootstrap-kubeconfig: /etc/kubernetes/bootstrap-kubelet.conf}").never_says("kubelet-unit"),
        without(BOOTSTRAP_FLAG, bare("kubeadm does not start the kubelet")).apply("skip_phases_join: [kubelet-start]").never_says("kubelet-unit"),
        without(BOOTSTRAP_FLAG, bare("the same, on kubeadm's command line")).install("1.20.4").apply("skip_phases_join: [kubelet-start]").never_says("kubelet-unit"),
        bare("the flag's earlier name").install("1.20.4").edit(KUBEADM_UNIT, "--bootstrap-kubeconfig", "--experimental-bootstrap-kubeconfig")
            .apply("").never_says("kubelet-unit"),

        joined("an earlier --config loses").edit(KUBEADM_UNIT, "/usr/bin/kubelet", "/usr/bin/kubelet --config=/etc/site.yaml").apply(MAX_PODS).quiet(),
        joined("kubeadm's drop-in under /etc").delete(KUBEADM_UNIT).file("/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", KUBEADM_UNIT_TEXT)
            .apply(MAX_PODS).quiet(),
        joined("a unit of one file").delete(KUBEADM_UNIT).file(OWN_UNIT, KUBEADM_UNIT_TEXT).apply(MAX_PODS).quiet(),
        bare("with no unit the stock one is assumed").delete(UNIT).delete(KUBEADM_UNIT).apply(MAX_PODS).quiet().has(DROP_IN, "57")
            .file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pods=9\n").apply(MAX_PODS).finds("error overridden", &[DEFAULTS]),
    ]
}
