//! What the node is to its cluster, and so what may be deleted from it.

use super::MAX_PODS;
use super::case::{Case, bare, joined};
use crate::node::{CERTIFICATE, CLIENT_CERTIFICATE, DROP_IN, KUBECONFIG};

const CA: &str = "/etc/kubernetes/pki/ca.crt";
const CA_KEY: &str = "/etc/kubernetes/pki/ca.key";
const MARKER: &str = "/var/lib/kubejoin/join-started";
const LEFTOVERS: &str = "join_leftovers: [/etc/kubernetes/kubelet.conf, /etc/kubernetes/bootstrap-kubelet.conf, /etc/kubernetes/pki/ca.crt]";
const WORKER: &str = "membership: worker, joined: true, join_leftovers: []";
const CONTROL_PLANE: &str = "membership: control_plane, join_leftovers: []";
const UNKNOWN: &str = "membership: unknown, join_leftovers: []";
const SAID_NOT_JOINED: &str = "host_facts: {joined: false}";

/// A joined node without the usual certificate, whose kubelet.conf has this user.
fn with_user(name: &str, user: &str) -> Case {
    joined(name)
        .delete(CLIENT_CERTIFICATE)
        .file(KUBECONFIG, format!("users:\n- name: a\n  user: {{{user}}}\n"))
}

fn is_worker(case: Case) -> Case {
    case.facts()
        .responds(WORKER)
        .apply(MAX_PODS)
        .responds(WORKER)
        .responds("command: null")
        .rollback()
        .responds(WORKER)
}

fn is_interrupted(case: Case, files: &[&'static str]) -> Case {
    let keys = format!("membership: interrupted, joined: false, {LEFTOVERS}");
    case.facts().responds(&keys).apply("").responds(&keys).finds("note interrupted-join", files)
}

fn is_unknown(case: Case, file: &'static str) -> Case {
    let refused = |case: Case| case.finds("error unreadable-node-file", &[file]).responds(UNKNOWN);
    refused(refused(case.apply(MAX_PODS)).apply(SAID_NOT_JOINED))
}

/// `file` shows a control plane, first with the kubelet's certificate and then without.
fn control_plane(file: &str) -> Case {
    let case = joined(&format!("a control plane with {file}")).file(file, "kind: Pod\n");
    let case = case.apply(MAX_PODS).responds(CONTROL_PLANE).responds("joined: true").has(DROP_IN, "57");
    let case =
        case.rollback().responds(CONTROL_PLANE).delete(CLIENT_CERTIFICATE).facts().responds(CONTROL_PLANE);
    case.apply("")
        .finds("error control-plane", &["control"])
        .responds(CONTROL_PLANE)
        .responds("joined: false")
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        bare("nothing of a join").facts().responds("membership: bare").apply("").responds("membership: bare, joined: false").responds(LEFTOVERS)
            .never_says("interrupted-join").rollback().responds("membership: bare"),
        bare("a static pod that is no control plane's").file("/etc/kubernetes/manifests/haproxy.yaml", "kind: Pod\n").apply("").responds("membership: bare"),

        is_worker(joined("a certificate file").file(CA, CERTIFICATE)),
        is_worker(with_user("a certificate at a relative path", "client-certificate: pki/a.pem").file("/etc/kubernetes/pki/a.pem", CERTIFICATE)),
        is_worker(with_user("an embedded certificate", &format!("client-certificate-data: {}", include_str!("../../fixtures/node.crt.base64")))),
        is_worker(with_user("a token", "token: a-long-lived-token")),
        is_worker(with_user("a token file", "tokenFile: /etc/kubernetes/token").file("/etc/kubernetes/token", "a-long-lived-token\n")),
        is_worker(with_user("credentials from a program", "exec: {apiVersion: client.authentication.k8s.io/v1, command: /opt/login}")),
        is_worker(with_user("an auth provider", "auth-provider: {name: oidc}")),
        joined("a worker that is said not to have joined").apply(SAID_NOT_JOINED).responds("membership: worker, join_leftovers: []"),

        is_interrupted(bare("a CA file left by an earlier join").file(CA, CERTIFICATE), &[CA]),
        is_interrupted(joined("a kubelet.conf whose certificate never came").delete(CLIENT_CERTIFICATE).file(CA, CERTIFICATE), &[KUBECONFIG, CA]),
        is_interrupted(with_user("a kubelet.conf with no credentials", ""), &[KUBECONFIG]),
        bare("a join marker alone").file(MARKER, "").apply("").responds("membership: interrupted, joined: false").responds(LEFTOVERS),
        joined("a join marker beside credentials").file(MARKER, "").facts().responds("membership: interrupted, joined: true")
            .apply("").responds("membership: interrupted, joined: true, join_unfinished: true").responds(LEFTOVERS),

        is_unknown(joined("a kubelet.conf that does not parse").file(KUBECONFIG, "users:\n- name: a\n user: [\n"), KUBECONFIG),
        is_unknown(joined("an empty kubelet.conf").file(KUBECONFIG, ""), KUBECONFIG),
        is_unknown(joined("a kubelet.conf of plain text").file(KUBECONFIG, "see the wiki\n"), KUBECONFIG),
        is_unknown(joined("a kubelet.conf of another kind").config(KUBECONFIG, "maxPods: 9\n"), KUBECONFIG),
        is_unknown(joined("a kubelet.conf that is not text").file(KUBECONFIG, b"\xff\x00\x00\x9c"), KUBECONFIG),
        is_unknown(joined("an empty certificate file").file(CLIENT_CERTIFICATE, ""), CLIENT_CERTIFICATE),
        is_unknown(joined("an empty kubelet.conf beside a join marker").file(KUBECONFIG, "").file(MARKER, ""), KUBECONFIG),
        joined("a rollback on an unknown node").apply(MAX_PODS).file(KUBECONFIG, "")
            .rollback().finds("error unreadable-node-file", &[KUBECONFIG]).responds(UNKNOWN),
        bare("a folder in the place of kubelet.conf").file("/etc/kubernetes/kubelet.conf/a", "")
            .apply("").finds("error io-failure", &[KUBECONFIG]).responds(UNKNOWN),

        control_plane(CA_KEY),
        control_plane("/etc/kubernetes/manifests/kube-apiserver.yaml"),
        control_plane("/etc/kubernetes/manifests/kube-controller-manager.yaml"),
        control_plane("/etc/kubernetes/manifests/kube-scheduler.yaml"),
        control_plane("/etc/kubernetes/manifests/etcd.yaml"),
        bare("a control plane with no kubelet.conf").file(CA_KEY, "key\n").file(CA, CERTIFICATE)
            .apply(SAID_NOT_JOINED).finds("error control-plane", &[CA_KEY]).responds(CONTROL_PLANE),
        joined("a control plane beside a join marker").file(CA_KEY, "key\n").file(MARKER, "").facts().responds(CONTROL_PLANE),
    ]
}
