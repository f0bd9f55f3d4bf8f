//! Labels and taints on the Node.

use std::time::Duration;

use serde_json::json;

use super::node::{Node, pods};

const KEPT: &str = "configure_node: true";

#[test]
fn labels_follow_the_request_without_a_restart_and_others_stay() {
    let node = Node::bare().join(&format!("{KEPT}, node_labels: {{a: '1', b: '2'}}"));
    node.world().cluster.race = Some(json!({"metadata": {"labels": {"theirs": "x"}}}));
    let request = format!("{KEPT}, node_labels: {{a: '3', topology.kubernetes.io/zone: z}}");
    assert!(node.run(&request).expect(0, "write-files sync-node", "").trace.commands.is_empty());
    assert_eq!(
        node.in_cluster("/metadata/labels"),
        json!({"a": "3", "theirs": "x", "topology.kubernetes.io/zone": "z"})
    );
    node.run(&request).expect(0, "", "");
    node.run(KEPT).expect(0, "write-files sync-node", "");
    assert_eq!(node.in_cluster("/metadata/labels"), json!({"theirs": "x"}));
}

#[test]
fn what_needs_an_administrator_warns_until_one_has_done_it() {
    let mut node = Node::bare().join(KEPT);
    let theirs = json!({"key": "theirs", "effect": "NoExecute", "timeAdded": "2024-01-01T00:00:00Z"});
    let request = format!(
        "{KEPT}, node_extra_taints: 'a=1:NoSchedule', node_startup_taints: 'boot:NoSchedule', node_admin_labels: {{node-role.kubernetes.io/worker: ''}}"
    );
    let warning = "warning node-object-unchanged: kubectl taint node worker a=1:NoSchedule --overwrite";
    node.run(&request).expect(0, "write-files", warning);
    let again = node.run(&request).expect(0, "", warning).json;
    assert_eq!([&again["needs_admin"], &again["in_sync"]], [true, false]);
    node.become_admin();
    node.world().cluster.race = Some(json!({"spec": {"taints": [theirs]}}));
    node.run(&request).expect(0, "sync-node", "");
    assert_eq!(
        node.in_cluster("/spec/taints"),
        json!([theirs, {"key": "a", "value": "1", "effect": "NoSchedule"}])
    );
    let admin = node.flags["kubeconfig"].take();
    node.run(KEPT).expect(0, "write-files", "warning node-object-unchanged: node-role.kubernetes.io/worker-");
    node.flags["kubeconfig"] = admin;
    node.run(KEPT).expect(0, "sync-node", "");
    assert_eq!(
        [node.in_cluster("/spec/taints"), node.in_cluster("/metadata/labels")],
        [json!([theirs]), json!({})]
    );
}

#[test]
fn a_label_from_before_configure_node_is_kubejoins_too() {
    let node = Node::bare().join("node_labels: {old: '1'}");
    assert_eq!(node.in_cluster("/metadata/labels"), json!({"old": "1"}));
    node.run(KEPT).expect(0, "write-files sync-node", "");
    assert_eq!(node.in_cluster("/metadata/labels"), json!({}));
}

#[test]
fn a_joined_node_keeps_its_files_without_its_cluster_or_its_node() {
    let node = Node::bare().join(&pods(50));
    node.world().cluster.nodes.clear();
    assert_eq!(node.run(&pods(50)).expect(0, "", "warning drift: no Node worker").json["in_sync"], false);
    node.world().cluster.up_at = Duration::MAX;
    node.run(&pods(60)).expect(
        0,
        "write-files restart-kubelet await-health",
        "note api-unreachable: not checked",
    );
}
