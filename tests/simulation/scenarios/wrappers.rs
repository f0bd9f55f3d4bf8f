//! What the binary does for the role and the modules alone.

use serde_json::json;

use crate::scenarios::node::{Node, STATIC, pods};

fn called_by(caller: &str, mut node: Node) -> Node {
    node.flags["_kubejoin_caller"] = caller.into();
    node
}

#[test]
fn a_missing_request_removes_nothing_and_an_empty_one_everything() {
    let mut node = called_by("role", Node::joined());
    node.flags["request"] = json!(null);
    for command in ["converge", "apply"] {
        for request in ["", "kubelet_extra_config: null"] {
            node.command(command, request, None).expect(
                1,
                "",
                "error settings-removed: would remove maxPods.",
            );
        }
    }
    assert_eq!(node.running("maxPods"), 50);

    node.flags["request"] = json!({});
    node.run("").ends(0, "");
    assert_ne!(node.running("maxPods"), 50);
    node.flags["request"] = json!(null);
    node.run("").expect(0, "", "");
}

#[test]
fn a_missing_request_takes_no_label_or_taint_either() {
    let mut node = Node::bare().join("node_labels: {pool: blue}");
    node.flags["request"] = json!(null);
    node.run("").expect(1, "", "error settings-removed: would remove node_labels.");
    node.become_admin();
    node.command("sync_node", "node_name: worker", None).expect(
        1,
        "",
        "error settings-removed: labels and taints",
    );
    assert_eq!(node.in_cluster("/metadata/labels/pool"), "blue");
}

#[test]
fn a_misspelt_variable_stops_the_role_on_any_node() {
    let mut node = Node::bare();
    node.flags["_kubejoin_variables"] = json!(["worker_restart", "worker_conifg"]);
    node.run("").ends(1, "error unknown-option: worker_conifg");
}

#[test]
fn only_a_joined_node_with_something_to_do_waits_for_its_turn() {
    let mut node = Node::joined().busy();
    node.flags["_kubejoin_turn_follows"] = true.into();
    node.flags["drain"] = true.into();
    assert!(node.run(&pods(50)).expect(0, "", "").json["needs_turn"].is_null());
    for run in [node.run(STATIC), node.run("no_such_option: 1"), node.leave()] {
        let run = run.expect(0, "", "");
        assert_eq!((&run.json["needs_turn"], &run.json["changed"]), (&json!(true), &json!(false)));
    }
    assert_eq!(node.running("maxPods"), 50);

    let mut bare = Node::bare();
    bare.flags["_kubejoin_turn_follows"] = true.into();
    assert_eq!(bare.join(&pods(57)).running("maxPods"), 57);
}

#[test]
fn a_refusal_names_the_callers_own_switch() {
    for (caller, switch) in [("role", "`worker_drain: true`"), ("module", "`drain: true`")] {
        let run = called_by(caller, Node::joined().busy()).run(STATIC);
        let message = run.json["msg"].as_str().unwrap();
        assert!(message.contains(switch) && !message.contains("--drain"), "{message}");
    }
}

#[test]
fn a_note_that_only_explains_is_shown_with_the_change_and_not_again() {
    let node = Node::joined();
    assert_eq!(node.run(&pods(50)).json["notes"], json!([]));
    let request = "kubelet_extra_arguments: {max-pods: 57}";
    assert!(node.run(request).json["notes"].to_string().contains("[flag-has-field]"));
    assert_eq!(node.run(request).json["notes"], json!([]));
}
