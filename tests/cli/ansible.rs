//! The module protocol, without Ansible. tests/real runs the real one.

use serde_json::json;

use crate::node::{JOIN_FILE, Node};
use crate::support::{request, run};

#[test]
fn takes_arguments_flat_or_wrapped_from_a_file_or_standard_input() {
    let node = Node::bare("1.34");
    let mut arguments = request(
        "1.34",
        "node_name: Worker, _ansible_check_mode: true, _ansible_diff: true, _ansible_new_key: 1",
    );
    arguments["root"] = node.root().into();
    node.write("/args", &arguments.to_string());
    let answer = run(&[&format!("{}/args", node.root())], "");
    assert_eq!(run(&[], json!({"ANSIBLE_MODULE_ARGS": arguments}).to_string()).stdout, answer.stdout);

    let response = answer.response();
    assert_eq!((&response["changed"], &response["failed"]), (&json!(true), &json!(false)));
    assert!(response["warnings"][0].as_str().unwrap().contains("lower case"));
    assert_eq!(response["diff"][0]["after_header"], JOIN_FILE);
    assert!(!node.path(JOIN_FILE).exists(), "check mode wrote");
}

#[test]
fn every_failure_is_one_object_that_says_failed() {
    let inputs = [
        request("1.34", "root: /no/such/folder, _ansible_diff: false").to_string(),
        request("1.34", "root: [a], _ansible_diff: false").to_string(),
        "{\"_ansible_diff\": true, ".to_owned(),
        format!("{{\"a\": \"{}\", \"_ansible_diff\": true}}", "x".repeat(2 << 20)),
    ];
    for input in inputs {
        let answer = run(&[], input);
        let response = answer.response();
        assert_eq!(
            (&response["failed"], &response["changed"], answer.stderr.as_str()),
            (&json!(true), &json!(false), "")
        );
        assert!(response["msg"].is_string());
    }
}

#[test]
fn an_unknown_command_is_an_error_and_writes_nothing() {
    for command in ["rolback", "Facts", "''", "[facts]", "7"] {
        let node = Node::joined("1.34.3");
        let before = node.tree();
        let request = "kubernetes_version: 1.34.3, kubelet_extra_config: {maxPods: 57}";
        let response = node.module(&format!("{request}, _kubejoin_command: {command}"));
        response.assert_finding("error invalid-option", "_kubejoin_command");
        assert_eq!((&response["failed"], node.tree()), (&json!(true), before), "{command}");
    }
}

#[test]
fn tells_warnings_about_the_machine_from_those_about_the_request() {
    let node = Node::joined("1.34.3");
    let response = node
        .module(
            "kubernetes_version: 1.34.3, kubelet_extra_config: {MaxPods: 57, authentication: {x509: {clientCAFile: /etc/absent.crt}}}",
        )
        .accepted();
    let codes = |key: &str| -> Vec<String> {
        let lines = response[key].as_array().unwrap().iter();
        lines.map(|line| line.as_str().unwrap().rsplit(' ').next().unwrap().to_owned()).collect()
    };
    assert_eq!(codes("warnings"), ["[corrected]", "[missing-file]"]);
    assert_eq!(codes("node_warnings"), ["[missing-file]"]);
}
