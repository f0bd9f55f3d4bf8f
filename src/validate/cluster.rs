//! What the cluster's answers mean for this node.

use crate::catalog::{Behaviour, Release};
use crate::cluster::{NodeChanges, Obstacle};
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::observe::Cluster;
use crate::resolve::Worker;
use crate::types::{Version, shell_line};

pub fn before_join(worker: &Worker, cluster: &Cluster, report: &mut Report) {
    skew(worker, cluster, report);
    let (name, at) = (&cluster.access.name, &Place::option("node_name"));
    let delete = shell_line(["kubectl", "delete", "node", name]);
    match &cluster.node {
        Ok(Some(node)) if node.is_ready() => {
            let message =
                format!("The cluster has a Node {name} that is Ready, so kubeadm would refuse the join.");
            let help = format!(
                "Give this machine another node_name. If that Node's machine is gone, run `{delete}`."
            );
            report.error(Code::NodeExists, at, message, help);
        }
        Ok(Some(_)) => {
            let message = format!(
                "The cluster still has a Node {name}. This machine takes it over, with its old labels, taints and cordon."
            );
            match worker.configure_node {
                Some(_) => report.note(
                    Code::StaleNode,
                    at,
                    message,
                    "configure_node sets the requested ones after the join.",
                ),
                None => report.warn(
                    Code::StaleNode,
                    at,
                    message,
                    format!("Run `{delete}` first, or set configure_node."),
                ),
            };
        }
        Ok(None) => {}
        Err(error) => {
            let message = format!("Whether there is a Node {name} already is not known: {error}.");
            report.note(Code::NotChecked, at, message, "kubeadm checks that during the join.");
        }
    }
    if cluster.kubelet_config.is_none() {
        let message = "The cluster's kubelet config could not be read.";
        let help = "kubeadm's defaults are assumed, unless cluster_kubelet_config is given.";
        report.note(Code::NotChecked, &Place::option("cluster_kubelet_config"), message, help);
    }
}

/// Before a join or an upgrade.
pub fn skew(worker: &Worker, cluster: &Cluster, report: &mut Report) {
    let kubeadm = worker.target.kubeadm;
    if let Some(version) = cluster.control_plane.filter(|version| kubeadm.ahead_of(version.release) > 1) {
        let message =
            format!("kubeadm {kubeadm} is too new for this cluster, whose control plane is {version}.");
        let help = format!(
            "Install kubeadm and the kubelet {}, or upgrade the control plane first.",
            version.release
        );
        report.error(Code::VersionSkew, &Place::option("kubernetes_version"), message, help);
    } else {
        kubelet_skew(worker.target.kubelet, cluster.api_server, report);
    }
}

pub fn kubelet_skew(kubelet: Release, api_server: Option<Version>, report: &mut Report) {
    let lag = if kubelet.has(Behaviour::KubeletMayLagApiServerThreeMinors) { 3 } else { 2 };
    if let Some(server) = api_server.filter(|server| !(0..=lag).contains(&server.release.ahead_of(kubelet))) {
        let message = format!(
            "The kubelet {kubelet} is outside the skew policy: it may be up to {lag} minors older than the API server {server}, and never newer."
        );
        let help = format!("Install kubeadm and the kubelet {}.", server.release);
        report.warn(Code::VersionSkew, &Place::option("kubernetes_version"), message, help);
    }
}

/// A joined node keeps its files without the cluster.
pub fn not_asked(obstacle: &Obstacle) -> Finding {
    let help = format!("The Node and the cluster's kubelet config are not checked. {}", obstacle.help);
    Finding::new(Severity::Note, Code::ApiUnreachable, &Place::default(), obstacle.message.clone(), help)
}

pub fn deleted_node(name: &str, severity: Severity) -> Finding {
    let message = format!("The cluster has no Node {name}, so it was deleted or has not registered.");
    let help = "`systemctl restart kubelet` registers it again. If it is meant to be gone, run `kubejoin leave --yes`.";
    Finding::new(severity, Code::Drift, &Place::default(), message, help.into())
}

/// The remedy for labels and taints that differ.
pub fn by_hand(changes: &NodeChanges, name: &str) -> String {
    format!(
        "Run `kubejoin sync-node` with an administrator's kubeconfig, or `{}`.",
        changes.commands(name).join(" && ")
    )
}
