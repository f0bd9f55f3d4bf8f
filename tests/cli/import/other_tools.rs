//! Files of tools whose nodes do not join with kubeadm.

use super::import;
use crate::support::{SECRET, TOKEN};

#[test]
fn the_refusal_says_what_the_file_seems_to_be() {
    let files = [
        ("version: v1alpha1\nmachine: {type: worker, token: TOKEN}", "Talos"),
        ("machine:\n  kubelet:\n    extraArgs: {max-pods: 70}", "Talos"),
        ("apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3\nkind: TalosConfigTemplate\nspec: {}", "Talos"),
        ("server: https://192.0.2.1:6443\ntoken: TOKEN", "k3s"),
        ("kubelet-arg: [max-pods=70]", "k3s"),
        ("[Service]\nExecStart=/usr/local/bin/k3s \\\n agent --token TOKEN", "k3s"),
        ("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {}}", "EKS"),
        ("apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig", "EKS"),
        ("#!/bin/sh\nKUBELET_EXTRA_ARGS=--v=2\n/etc/eks/bootstrap.sh shop", "EKS"),
        ("#cloud-config\nruncmd: [/etc/eks/bootstrap.sh shop]", "EKS"),
        ("MIME-Version: 1.0\n\n--part\nContent-Type: application/node.eks.aws\n", "EKS"),
        ("kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes: [{role: worker}]", "a kind cluster"),
    ];
    for (file, tool) in files {
        let refused =
            import(&[], &[&file.replace("TOKEN", TOKEN)]).refused().mentions("seems to be").mentions(tool);
        assert!(!refused.stderr.contains(SECRET));
    }
}

#[test]
fn beside_a_known_document_it_is_only_left_out() {
    import(&[], &["maxPods: 70\n---\nkubelet-arg: [v=2]"]).gives("CONFIG: {maxPods: 70}").mentions("k3s");
}
