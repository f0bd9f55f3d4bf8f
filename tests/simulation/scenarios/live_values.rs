//! `status` shows a value as live only where a healthy kubelet is known to run with it.

use serde_json::{Value as Json, json};

use super::node::{Node, pods};

fn live(node: &Node, request: &str) -> [Json; 2] {
    let setting = node.status(request).json["settings"][0].clone();
    assert!(setting.is_object(), "no setting is shown");
    [setting["live"].clone(), setting["matches"].clone()]
}

#[test]
fn a_kubelet_that_is_down_has_no_live_values() {
    let node = Node::joined();
    node.systemctl("stop");
    assert_eq!(live(&node, ""), [Json::Null, json!(false)]);
}

#[test]
fn a_kubelet_that_has_not_restarted_has_its_old_value() {
    let node = Node::joined();
    node.write(crate::model::paths::DROP_IN, &node.read(crate::model::paths::DROP_IN).replace("50", "60"));
    assert_eq!(live(&node, &pods(60)), [json!(50), json!(false)]);
}

#[test]
fn a_waived_zero_shows_the_default() {
    let node = Node::joined();
    let request = "kubelet_extra_config: {kubeAPIBurst: 0}, allow: zero-becomes-default";
    node.run(request).ends(0, "warning zero-becomes-default: kubeAPIBurst");
    assert_eq!(live(&node, ""), [json!(100), json!(false)]);
    assert_eq!(node.status("").json["in_sync"], true);
}

#[test]
fn a_label_is_live_only_on_the_node_object() {
    let node = Node::joined();
    node.run("node_labels: {pool: blue}, configure_node: false");
    assert_eq!(live(&node, ""), [json!({}), json!(false)]);
}
