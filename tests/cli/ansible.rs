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
fn the_bare_module_refuses_other_commands_and_misplaced_arguments() {
    let cases = [
        ("command: leave", "command", "Give apply, converge or status."),
        ("command: [apply]", "command", "Give apply, converge or status."),
        ("drain: true", "drain", "give `command: converge`"),
        ("command: status, retry: true", "retry", "not an argument of `command: status`"),
        ("request: 'token: abcdef.0123456789abcdef'", "request", "from_yaml"),
    ];
    for (arguments, path, words) in cases {
        let node = Node::joined("1.34.3");
        let before = node.tree();
        let response = node.module(&format!("kubernetes_version: 1.34.3, fail_swap_on: false, {arguments}"));
        response.assert_finding("error invalid-option", path);
        let message = response["msg"].as_str().unwrap();
        assert!(message.contains(words) && !message.contains("0123456789abcdef"), "{message}");
        assert_eq!(node.tree(), before, "{arguments}");
    }
}

#[test]
fn an_option_beside_the_request_replaces_the_whole_option_in_it() {
    let node = Node::joined("1.34.3");
    let request = "{kubernetes_version: 1.34.3, fail_swap_on: false, kubelet_extra_config: {podsPerCore: 9}}";
    node.module(&format!("request: {request}, kubelet_extra_config: {{maxPods: 57}}")).accepted();
    let drop_in =
        std::fs::read_to_string(node.path("/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf")).unwrap();
    assert!(drop_in.contains("maxPods: 57") && drop_in.contains("failSwapOn: false"), "{drop_in}");
    assert!(!drop_in.contains("podsPerCore"), "{drop_in}");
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
