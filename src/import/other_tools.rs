//! Recognises the files of tools whose nodes do not join with kubeadm, so that the refusal can name them.

use super::input_file::content_lines;
use super::{api_group, kind_of, value_at};
use crate::document::Value;

const TALOS: &str = "a Talos machine configuration";
const K3S: &str = "configuration for k3s or RKE2";
const EKS: &str = "configuration for an Amazon EKS node";
const KIND: &str = "a kind cluster configuration";

const API_GROUPS: [(&str, &str); 7] = [
    ("eksctl.io", "an eksctl file for Amazon EKS"),
    ("k3d.io", "a k3d file for k3s"),
    ("karpenter.k8s.aws", EKS),
    ("kind.sigs.k8s.io", KIND),
    ("kind.x-k8s.io", KIND),
    ("node.eks.aws", EKS),
    ("anywhere.eks.amazonaws.com", EKS),
];

/// How the kinds of Cluster API's other bootstrap providers begin.
const KINDS: [(&str, &str); 5] =
    [("EKSConfig", EKS), ("KThrees", K3S), ("NodeadmConfig", EKS), ("RKE2", K3S), ("Talos", TALOS)];

#[rustfmt::skip]
const KEYS: [(&str, &str); 17] = [
    ("machine.ca", TALOS), ("machine.install", TALOS), ("machine.kubelet", TALOS), ("machine.network", TALOS),
    ("machine.nodeLabels", TALOS), ("machine.token", TALOS), ("machine.type", TALOS),
    ("cluster-init", K3S), ("kubelet-arg", K3S), ("kubelet-arg+", K3S), ("node-external-ip", K3S),
    ("node-label", K3S), ("node-taint", K3S), ("tls-san", K3S), ("token-file", K3S), ("write-kubeconfig-mode", K3S),
    ("kubeadmConfigPatches", KIND),
];

/// What scripts, units and user data have in them.
#[rustfmt::skip]
const TEXTS: [(&str, &str); 10] = [
    ("/etc/eks/bootstrap.sh", EKS), ("application/node.eks.aws", EKS),
    ("[settings.kubernetes", "Bottlerocket's settings for an Amazon EKS node"),
    ("K3S_URL=", K3S), ("K3S_TOKEN=", K3S), ("get.k3s.io", K3S), ("bin/k3s", K3S), ("k3s agent", K3S),
    ("get.rke2.io", K3S), ("bin/rke2", K3S),
];

pub fn of_object(object: &Value) -> Option<&'static str> {
    let has = |path: &str| value_at(object, path).is_some();
    let kind = kind_of(object).unwrap_or_default();
    find(&API_GROUPS, |group| api_group(object) == Some(group))
        .or_else(|| find(&KINDS, |start| kind.starts_with(start)))
        .or_else(|| find(&KEYS, has))
        .or((has("server") && has("token")).then_some(K3S))
        .or((kind == "Cluster" && has("nodes")).then_some(KIND))
}

pub fn of_text(text: &str) -> Option<&'static str> {
    find(&TEXTS, |mark| content_lines(text).any(|(line, _)| line.contains(mark)))
}

fn find(signs: &[(&str, &'static str)], is_there: impl Fn(&str) -> bool) -> Option<&'static str> {
    signs.iter().find(|(sign, _)| is_there(sign)).map(|(_, seems)| *seems)
}
