//! Findings that only the files on a node can give.

use crate::node::{CONFIG, FLAGS, Node, RECORD};

pub struct Case {
    is_joined: bool,
    files: &'static [(&'static str, &'static str)],
    options: &'static str,
    pub finding: &'static str,
    words: &'static str,
}

const fn joined(
    files: &'static [(&str, &str)],
    options: &'static str,
    finding: &'static str,
    words: &'static str,
) -> Case {
    Case { is_joined: true, files, options, finding, words }
}

const fn bare(
    files: &'static [(&str, &str)],
    options: &'static str,
    finding: &'static str,
    words: &'static str,
) -> Case {
    Case { is_joined: false, ..joined(files, options, finding, words) }
}

const MAX_PODS: &str = "CONFIG: {maxPods: 57}";
const PATCHED: &str = "CONFIG: {maxPods: 57}, kubelet_config_route: patch";
/// Options that stand for `rollback`, after the case's files are written.
const ROLL_BACK: &str = "";
const CHANGED_SINCE: &str = r#"{"format": 1, "unfinished": false, "restarts": [],
    "owned": {"flags": [], "fields": [], "unrestored": [], "files": []},
    "undo": {"owned": {"flags": [], "fields": [], "unrestored": [], "files": []}, "state_files": [], "files": [
        {"path": "/var/lib/kubelet/config.yaml", "before": "a: 1", "after": ["00"], "is_own": false, "daemon_reload": false}]}}"#;

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    bare(&[("/proc/swaps", "Filename Type\n/swap file\n")], MAX_PODS, "error swap-enabled", "fail_swap_on"),
    bare(&[("/run/containerd/containerd.sock", ""), ("/run/crio/crio.sock", "")], MAX_PODS, "error unknown-runtime", "containerd and crio"),
    bare(&[], "configure_runtime: true", "error unknown-runtime", "container_runtime"),
    bare(&[], "CONFIG: {tlsCertFile: /etc/a.crt, tlsPrivateKeyFile: /etc/a.key}", "warning missing-file", "/etc/a.key"),
    bare(&[("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--max-pods 9\n")], MAX_PODS, "error overridden", "/etc/default/kubelet"),
    bare(&[("/etc/sysconfig/kubelet", "KUBELET_EXTRA_ARGS=\"--kube-reserved=cpu=1\"")], "CONFIG: {kubeReserved: {pid: 9}}", "error overridden", "kubeReserved.pid"),
    bare(&[("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--config-dir=/etc/k")], "CONFIG: {maxPods: 57}, kubelet_config_dir: /etc/j", "error overridden", "/etc/k"),
    bare(&[("/etc/kubernetes/kubelet.conf.d/90/a.conf", "maxPods: 9")], MAX_PODS, "error overridden", "90/a.conf"),
    bare(&[("/etc/kubernetes/patches/kubeletconfiguration9+json.json", r#"[{"op": "add", "path": "/maxPods", "value": 9}]"#)], PATCHED, "error overridden", "9+json"),
    joined(&[(FLAGS, "KUBELET_KUBEADM_ARGS=\"--max-pods=9\"\n")], MAX_PODS, "warning flag-taken-over", "\"9\""),
    joined(&[], "cgroup_driver: cgroupfs", "error needs-drain", "needs-drain:cgroupDriver"),
    joined(&[], "container_runtime: crio", "error needs-drain", "crio.sock"),
    joined(&[("/var/lib/kubelet/cpu_manager_state", r#"{"policyName":"static"}"#)], MAX_PODS, "error needs-drain", "cpu_manager_state"),
    joined(&[], "node_name: other", "error node-name-changed", "joined as worker"),
    joined(&[], "node_labels: {a: b}", "warning node-object-unchanged", "kubectl label node worker a=b"),
    joined(&[(FLAGS, "KUBELET_KUBEADM_ARGS=--register-with-taints=old:NoExecute")], "node_extra_taints: 'a=b:NoSchedule'", "warning node-object-unchanged", "kubectl taint node worker a=b:NoSchedule old:NoExecute-"),
    joined(&[], "FLAGS: {provider-id: 'x://1'}", "warning node-object-unchanged", "kubectl patch node worker"),
    joined(&[(CONFIG, "imageGCLowThresholdPercent: 60")], "CONFIG: {imageGCHighThresholdPercent: 50}", "error incompatible-settings", "(60)"),
    joined(&[("/etc/kubernetes/patches/kubeletconfiguration-kubejoin+merge.yaml", "maxPods: 200")], "strict: false", "warning cluster-value-unknown", "maxPods"),
    joined(&[(CONFIG, "a: [")], PATCHED, "error unreadable-node-file", CONFIG),
    joined(&[(RECORD, "{\"format\": 1, \"own")], MAX_PODS, "error damaged-record", "delete it"),
    joined(&[(RECORD, "{\"format\": 2}")], MAX_PODS, "error newer-record", "format 2"),
    joined(&[], ROLL_BACK, "warning nothing-to-roll-back", "no change"),
    joined(&[(RECORD, CHANGED_SINCE)], ROLL_BACK, "error stale-rollback", CONFIG),
];

#[test]
fn each_is_named() {
    for case in CASES {
        let node = if case.is_joined { Node::joined("1.33.4") } else { Node::bare("1.33.4") };
        case.files.iter().for_each(|(path, text)| node.write(path, text));
        let response = if case.options == ROLL_BACK { node.rollback() } else { node.apply(case.options) };
        response.assert_finding(case.finding, case.words);
    }
}
