//! Flags, drop-ins, patches and config that are not kubejoin's.

use super::case::{Case, bare, joined};
use super::{MAX_PODS, SITE_UNIT};
use crate::node::{CONFIG, FLAGS, RECORD};
use crate::stock::{DEFAULTS, KUBEADM_UNIT};

const PATCHED: &str = "CONFIG: {maxPods: 57}, kubelet_config_route: patch";
const SITE: &str = "/etc/kubernetes/kubelet.conf.d/10-site.conf";
const PATCH: &str = "/etc/kubernetes/patches/kubeletconfiguration0.yaml";
const REMOVED_GATE: &str = "featureGates: {DynamicKubeletConfig: false}\n";
const TIMEOUT: &str = "CONFIG: {runtimeRequestTimeout: 5m}";
const TIMEOUT_IN_UNIT: &str =
    "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--runtime-request-timeout=15m --v=2\"\n";

/// A node that joined with a flag before it had kubejoin.
fn old_join(name: &str) -> Case {
    joined(name).edit(FLAGS, ".sock", ".sock --max-pods=50")
}

fn unreadable_drop_in(name: &str, text: &str) -> Case {
    joined(name).file(SITE, text).apply(MAX_PODS).finds_at("error unreadable-node-file", "", SITE, 1)
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        bare("a flag beats a field").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pods 9\n").apply(MAX_PODS).finds("error overridden", &[DEFAULTS]),
        bare("a flag replaces a map").file(DEFAULTS, "KUBELET_EXTRA_ARGS=\"--kube-reserved=cpu=1\"")
            .apply("CONFIG: {kubeReserved: {pid: 9}}").finds("error overridden", &["kubeReserved.pid"]),
        bare("another drop-in folder").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--config-dir=/etc/k")
            .apply("CONFIG: {maxPods: 57}, kubelet_config_dir: /etc/j").finds("error overridden", &["/etc/k"]),
        bare("a later drop-in").config("/etc/kubernetes/kubelet.conf.d/90/a.conf", "maxPods: 9").apply(MAX_PODS).finds("error overridden", &["90/a.conf"]),
        bare("a later patch").file("/etc/kubernetes/patches/kubeletconfiguration9+json.json", r#"[{"op": "add", "path": "/maxPods", "value": 9}]"#)
            .apply(PATCHED).finds("error overridden", &["9+json"]),
        joined("a flag in the flags file").file(FLAGS, "KUBELET_KUBEADM_ARGS=\"--max-pods=9\"\n").apply(MAX_PODS).finds("warning flag-taken-over", &["\"9\""]),
        joined("a flag in a unit's drop-in has a way around").delete(DEFAULTS).file(SITE_UNIT, TIMEOUT_IN_UNIT)
            .apply(TIMEOUT).finds("error overridden", &[SITE_UNIT]).shows("findings", "set KUBELET_EXTRA_ARGS in /etc/default/kubelet")
            .file(DEFAULTS, "KUBELET_EXTRA_ARGS=--v=2\n").apply(TIMEOUT).quiet(),
        joined("a flag in the defaults file has none").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pods=9\n").apply(MAX_PODS).finds("error overridden", &[DEFAULTS]).never_says("instead"),
        old_join("a flag of the old join is named once").apply("").finds("note unrequested-flag", &["--max-pods"])
            .apply("FLAGS: {v: 2}").apply("FLAGS: {v: 3}").never_says("unrequested-flag"),
        old_join("the request drops a flag of the old join").apply("FLAGS: {max-pods: 50}").never_says("unrequested-flag")
            .apply("").finds("warning unrequested-flag", &["--max-pods"]).has(FLAGS, "--max-pods=50")
            .edit(FLAGS, " --max-pods=50", "").apply("").quiet().lacks(FLAGS, "max-pods"),
        old_join("or drops it after a change").apply("FLAGS: {max-pods: 60}").apply("").finds("warning unrequested-flag", &["--max-pods"]),
        old_join("or drops its field").apply("CONFIG: {maxPods: 50}").quiet().apply("").finds("warning unrequested-flag", &["--max-pods"]),
        old_join("a flag that matches a field outlasts a lost record").apply("CONFIG: {maxPods: 50}").delete(RECORD)
            .apply("CONFIG: {maxPods: 50}").apply("CONFIG: {maxPods: 50}").responds("changed: false").has(FLAGS, "--max-pods=50"),
        joined("kubeadm's own flags are not named").apply("").never_says("unrequested-flag"),
        joined("a dropped flag of kubejoin's own goes").apply("FLAGS: {v: 2}").apply("").quiet().lacks(FLAGS, "--v"),
        joined("a rule across the request and the node").config(CONFIG, "imageGCLowThresholdPercent: 60")
            .apply("CONFIG: {imageGCHighThresholdPercent: 50}").finds("error incompatible-settings", &["(60)"]),

        joined("a removed flag in the defaults file").file(DEFAULTS, "# Ours.\nKUBELET_EXTRA_ARGS=--network-plugin=cni\n")
            .apply(MAX_PODS).finds_at("error removed-flag", "network-plugin", DEFAULTS, 2),
        bare("a removed flag before the join").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--network-plugin=cni\n")
            .apply("").finds_at("error removed-flag", "network-plugin", DEFAULTS, 1),
        joined("a removed flag in the unit's command").edit(KUBEADM_UNIT, "/usr/bin/kubelet", "/usr/bin/kubelet --network-plugin=cni")
            .apply(MAX_PODS).finds_at("error removed-flag", "network-plugin", KUBEADM_UNIT, 7),
        joined("a removed flag in the unit's environment").delete(DEFAULTS).file(SITE_UNIT, "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--network-plugin=cni\n")
            .apply(MAX_PODS).finds_at("error removed-flag", "network-plugin", SITE_UNIT, 2),
        joined("a flag that is not yet removed").version("1.23.6").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--network-plugin=cni\n").apply(MAX_PODS).never_says("removed-flag"),
        joined("an unknown flag").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--vendor-mode=a\n").apply(MAX_PODS).finds_at("warning unknown-flag", "vendor-mode", DEFAULTS, 1),
        joined("a misspelt flag stops a restart").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pod=5\n").converge(&[], MAX_PODS).finds_at("error unknown-flag", "max-pod", DEFAULTS, 1)
            .converge(&[], "CONFIG: {maxPods: 57}, allow: max-pod").finds("warning unknown-flag", &["max-pod"]),
        bare("and a join").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pod=5\n").converge(&[], "").finds("error unknown-flag", &["max-pod"]),
        joined("so does an unknown gate").config(CONFIG, "cgroupDriver: systemd\nfeatureGates: {NoSuchGate: true}\n").converge(&[], MAX_PODS).finds("error unknown-gate", &["NoSuchGate"]),
        joined("and a missing folder of drop-ins").file(DEFAULTS, "KUBELET_EXTRA_ARGS=--config-dir=/etc/gone\n").converge(&[], "FLAGS: {v: 2}").finds("error missing-file", &["/etc/gone"]),
        joined("and a missing environment file").file(SITE_UNIT, "[Service]\nEnvironmentFile=/etc/gone\n").converge(&[], MAX_PODS).finds("error missing-file", &["/etc/gone"]),

        joined("a removed gate in a drop-in").config(SITE, REMOVED_GATE).apply(MAX_PODS).finds_at("error removed-gate", "DynamicKubeletConfig", SITE, 3),
        joined("a removed gate in the config").config(CONFIG, REMOVED_GATE).apply(MAX_PODS).finds_at("error removed-gate", "DynamicKubeletConfig", CONFIG, 3),
        joined("a quoted number in a drop-in").config(SITE, "podsPerCore: \"4\"\n").apply(MAX_PODS).finds_at("error wrong-type", "podsPerCore", SITE, 3),
        joined("a quoted number in the config").config(CONFIG, "maxPods: \"57\"\n").apply("FLAGS: {v: 2}").finds_at("error wrong-type", "maxPods", CONFIG, 3),
        joined("a quoted yes is no boolean").config(CONFIG, "failSwapOn: 'yes'\n").apply(MAX_PODS).finds_at("error wrong-type", "failSwapOn", CONFIG, 3),
        joined("a plain no is a boolean").config(CONFIG, "cgroupDriver: systemd\nfailSwapOn: no\n").file("/proc/swaps", "Filename Type\n/swap file\n").apply(MAX_PODS).quiet(),

        joined("a config that does not parse").file(CONFIG, "a: [").apply(PATCHED).finds("error unreadable-node-file", &[CONFIG]),
        joined("a drop-in that does not parse").config(SITE, "podsPerCore: 4: 5\n").apply(MAX_PODS).finds_at("error unreadable-node-file", "", SITE, 3),
        unreadable_drop_in("an empty drop-in", ""),
        unreadable_drop_in("a drop-in with no header", "podPidsLimit: 4096\n"),
        unreadable_drop_in("a drop-in with no kind", "apiVersion: kubelet.config.k8s.io/v1beta1\npodPidsLimit: 4096\n"),
        unreadable_drop_in("a drop-in with no apiVersion", "kind: KubeletConfiguration\npodPidsLimit: 4096\n"),
        joined("a file that does not end in .conf").file("/etc/kubernetes/kubelet.conf.d/README", "a: [").apply(MAX_PODS).quiet(),

        joined("a dormant drop-in would wake").config(SITE, "authorization: {mode: AlwaysAllow}\n").apply(MAX_PODS).finds("error dormant-drop-in", &[SITE, "authorization.mode"])
            .apply("CONFIG: {maxPods: 57}, allow: dormant-drop-in").finds("warning dormant-drop-in", &[SITE]).apply(MAX_PODS).quiet(),
        bare("a join would wake one").config(SITE, "podsPerCore: 2\n").converge(&[], MAX_PODS).finds("error dormant-drop-in", &["podsPerCore"]),
        joined("one that changes no value may wake").config(SITE, "cgroupDriver: systemd\nmaxPods: 9\nsyncFrequency: 60s\n").apply(MAX_PODS).quiet(),
        bare("a join would wake a patch").file(PATCH, "podsPerCore: 2\n").apply(PATCHED).finds("error dormant-drop-in", &[PATCH, "podsPerCore"]),
        bare("patches that the request asks for").file("/etc/site/kubeletconfiguration0.yaml", "podsPerCore: 2\n")
            .apply(&format!("{PATCHED}, patches_directory: /etc/site")).never_says("dormant"),
        joined("a drop-in that was awake already").config(SITE, "podsPerCore: 2\n")
            .edit(FLAGS, ".sock", ".sock --config-dir=/etc/kubernetes/kubelet.conf.d").apply(MAX_PODS).quiet(),
        joined("a broken drop-in that stays dormant").file(SITE, "a: [").apply(PATCHED).never_says(SITE),
    ]
}
