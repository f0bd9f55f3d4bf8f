//! A command in a finding's help can be pasted into a shell.

use std::process::Command;

use serde_json::{Value, json};

use crate::node::{FLAGS, Node};
use crate::support::Response;

/// The arguments that `sh` gives kubectl for the advised command.
fn kubectl_arguments(response: &Response) -> Vec<String> {
    let finding = response.findings().find(|finding| finding["code"] == "node-object-unchanged");
    let help = finding.unwrap_or_else(|| panic!("{:#}", response["findings"]))["help"].as_str().unwrap();
    let command = &help[help.find("`kubectl").unwrap() + 1..help.rfind('`').unwrap()];
    let script = format!("PATH=/nonexistent; kubectl() {{ printf '%s\\n' \"$@\"; }}; {command}");
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn a_provider_id_arrives_whole() {
    for id in ["metal://a", "metal://it's;a", "metal://'$HOME'", "metal://a \"b\" \\ *", "metal://a&b|c"] {
        let response = Node::stock_joined("1.34.3").apply(&format!("CONFIG: {{providerID: {}}}", json!(id)));
        let arguments = kubectl_arguments(&response);
        let (patch, before) = arguments.split_last().unwrap();
        assert_eq!(before, ["patch", "node", "worker", "-p"], "{id}");
        assert_eq!(serde_json::from_str::<Value>(patch).unwrap(), json!({"spec": {"providerID": id}}));
    }
}

#[test]
fn each_label_is_one_word() {
    let node = Node::stock_joined("1.34.3");
    node.apply("node_labels: {old: a}").accepted();
    let response = node.apply("node_labels: {a.example/b: c, empty: ''}");
    assert_eq!(
        kubectl_arguments(&response),
        ["label", "node", "worker", "a.example/b=c", "empty=", "old-", "--overwrite"]
    );
}

#[test]
fn each_taint_is_one_word() {
    for old in ["old", "old;er", "$old"] {
        let node = Node::stock_joined("1.34.3");
        node.write(FLAGS, &format!("KUBELET_KUBEADM_ARGS=--register-with-taints={old}:NoExecute"));
        let response = node.apply("node_extra_taints: 'a=b:NoSchedule'");
        let removed = format!("{old}:NoExecute-");
        assert_eq!(
            kubectl_arguments(&response),
            ["taint", "node", "worker", "a=b:NoSchedule", &removed, "--overwrite"]
        );
    }
}
