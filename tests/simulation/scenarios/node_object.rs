//! Labels and taints on the Node.

use serde_json::{Value as Json, json};

use super::node::{Node, TOKEN};
use crate::model::Run;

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
fn what_needs_an_administrator_fails_until_one_has_done_it() {
    let mut node = Node::bare().join(KEPT);
    let theirs = json!({"key": "theirs", "effect": "NoExecute", "timeAdded": "2024-01-01T00:00:00Z"});
    let request = format!(
        "{KEPT}, node_extra_taints: 'a=1:NoSchedule', node_startup_taints: 'boot:NoSchedule', node_admin_labels: {{node-role.kubernetes.io/worker: ''}}"
    );
    let due = "error node-object-unchanged: kubectl taint node worker a=1:NoSchedule --overwrite";
    node.run(&request).expect(3, "write-files sync-node", due);
    let again = node.run(&request).expect(3, "", due).json;
    assert_eq!([&again["needs_admin"], &again["in_sync"]], [true, false]);
    node.become_admin();
    node.world().cluster.race = Some(json!({"spec": {"taints": [theirs]}}));
    node.run(&request).expect(0, "sync-node", "");
    assert_eq!(
        node.in_cluster("/spec/taints"),
        json!([theirs, {"key": "a", "value": "1", "effect": "NoSchedule"}])
    );
    let admin = node.flags["kubeconfig"].take();
    node.run(KEPT).expect(3, "write-files", "error node-object-unchanged: node-role.kubernetes.io/worker-");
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

fn sync_node(node: &mut Node, request: &str) -> Run {
    node.flags = json!({});
    node.become_admin();
    let run = node.command("sync_node", &format!("node_name: worker, {request}"), None);
    node.flags = json!({});
    run
}

fn taint_keys(node: &Node) -> Vec<Json> {
    node.in_cluster("/spec/taints")
        .as_array()
        .into_iter()
        .flatten()
        .map(|taint| taint["key"].clone())
        .collect()
}

fn kubectl(node: &Node, patch: Json) {
    node.world().cluster.patch_node("worker", &patch, "kubectl");
}

#[test]
fn a_change_is_carried_once_and_what_someone_changes_later_is_left_alone() {
    let node = Node::bare().join("node_labels: {a: '1', b: '1'}");
    let request = "node_labels: {a: '2', c: '1'}";
    // The cluster is away when the request changes, so the change has to stay due.
    node.command("apply", request, None).ends(0, "warning node-object-unchanged: kubectl label");
    node.status(request).ends(3, "error drift: a=2 b- c=1");
    node.run(request).expect(0, "sync-node", "");
    assert_eq!(node.in_cluster("/metadata/labels"), json!({"a": "2", "c": "1"}));
    kubectl(&node, json!({"metadata": {"labels": {"a": "theirs", "c": null}}}));
    assert!(node.run(request).expect(0, "", "note node-object-unchanged: left alone").is_in_sync());
    node.status(request).ends(0, "note node-object-unchanged: left alone");
    node.run("node_labels: {a: '3', c: '1'}").ends(0, "");
    assert_eq!(node.in_cluster("/metadata/labels"), json!({"a": "3"}));
}

#[test]
fn a_new_taint_stays_due_and_a_start_up_taint_never_comes_back() {
    let mut node = Node::bare().join("node_extra_taints: 'boot:NoSchedule'");
    kubectl(&node, json!({"spec": {"taints": []}}));
    let request = "node_extra_taints: 'boot:NoSchedule,gpu:NoSchedule'";
    for _ in 0..2 {
        node.run(request)
            .ends(3, "error node-object-unchanged: kubectl taint node worker gpu:NoSchedule --overwrite");
    }
    sync_node(&mut node, request).expect(0, "sync-node", "");
    assert_eq!(taint_keys(&node), ["gpu"]);
    node.run(request).expect(0, "", "note node-object-unchanged: boot:NoSchedule");
    node.run("node_labels: {}").ends(3, "error node-object-unchanged: gpu:NoSchedule-");
    sync_node(&mut node, "node_labels: {}").expect(0, "sync-node", "");
    assert_eq!((taint_keys(&node).len(), node.in_cluster("/metadata/labels")), (0, json!({})));
}

#[test]
fn a_start_up_taint_counts_as_arrived_although_kubejoin_never_saw_it() {
    let request = "node_extra_taints: 'boot:NoSchedule'";
    let node = Node::bare().join(request);
    kubectl(&node, json!({"spec": {"taints": []}, "metadata": {"annotations": null}}));
    node.run(request).ends(0, "note node-object-unchanged: left alone");
}

#[test]
fn an_old_node_gets_the_labels_and_taints_of_the_machine_that_takes_it_over() {
    let mut node = Node::bare();
    node.world().cluster.register("worker", &json!({"old": "1"}), "", "earlier-machine");
    let request = format!("{TOKEN}, node_labels: {{a: '1'}}, node_extra_taints: 'gpu:NoSchedule'");
    for _ in 0..2 {
        node.run(&request).ends(3, "error node-object-unchanged: gpu:NoSchedule");
    }
    assert_eq!(node.in_cluster("/metadata/labels"), json!({"a": "1", "old": "1"}));
    node.flags["admin_follows"] = true.into();
    assert_eq!(node.run(&request).expect(0, "", "").json["needs_admin"], true);
}

#[test]
fn with_configure_node_false_the_node_is_not_touched() {
    let node = Node::bare().join("configure_node: false, node_labels: {a: '1'}");
    node.run("configure_node: false, node_labels: {a: '2'}").expect(
        0,
        "write-files",
        "note node-object-unchanged: is false",
    );
    assert_eq!(
        [node.in_cluster("/metadata/labels"), node.in_cluster("/metadata/annotations")],
        [json!({"a": "1"}), Json::Null]
    );
}

#[test]
fn a_node_cannot_make_an_administrator_remove_a_taint_or_a_restricted_label() {
    const ROLE: &str = "node-role.kubernetes.io/untrusted";
    let mut node = Node::joined();
    let forged = json!({"kubejoin/owned-taints": "[\"quarantine:NoSchedule\"]", "kubejoin/owned-labels": json!([ROLE]).to_string()});
    let taints = json!([{"key": "quarantine", "effect": "NoSchedule"}]);
    kubectl(
        &node,
        json!({"spec": {"taints": taints}, "metadata": {"labels": {ROLE: ""}, "annotations": forged}}),
    );
    for _ in 0..2 {
        sync_node(&mut node, "configure_node: true").ends(3, "error drift: No administrator has marked them");
        node.become_admin();
        node.run(KEPT).ends(3, "error drift: quarantine:NoSchedule-");
    }
    assert_eq!(
        [node.in_cluster("/spec/taints"), node.in_cluster("/metadata/labels")],
        [taints, json!({ROLE: ""})]
    );
}

#[test]
fn the_role_has_an_administrator_mark_a_taint_after_the_join() {
    let request = "node_extra_taints: 'gpu:NoSchedule'";
    let mut node = Node::bare().join(request);
    for needs_admin in [true, false] {
        node.flags["admin_follows"] = true.into();
        assert_eq!(node.run(request).expect(0, "", "").json["needs_admin"], needs_admin);
        sync_node(&mut node, request).ends(0, "");
    }
    sync_node(&mut node, "node_labels: {}").expect(0, "sync-node", "");
    assert!(taint_keys(&node).is_empty());
}

#[test]
fn a_provider_id_is_set_once_and_cannot_change() {
    let node = Node::joined();
    node.run("kubelet_extra_config: {providerID: 'x://1'}").ends(0, "");
    assert_eq!(node.in_cluster("/spec/providerID"), "x://1");
    node.run("kubelet_extra_config: {providerID: 'x://2'}").expect(
        1,
        "",
        "error node-identity: cannot change",
    );
}
