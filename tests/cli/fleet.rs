//! `check --batch`.

use serde_json::{Value, json};

use crate::support::{Run, SECRET, TOKEN, run, yaml};

/// Each node is the inside of a YAML flow map.
fn check(flags: &[&str], nodes: &[&str]) -> Run {
    let lines: String = nodes.iter().map(|node| format!("{}\n", yaml(&format!("{{{node}}}")))).collect();
    run(&[&["check", "--batch"], flags].concat(), lines)
}

/// Each finding as `[severity, code, from_version, nodes]`.
fn findings(checked: &Run) -> Value {
    let fleet: Value = serde_json::from_str(&checked.stdout).unwrap();
    assert_eq!(fleet["ok"], checked.status == 0);
    let brief =
        |found: &Value| json!([found["severity"], found["code"], found["from_version"], found["nodes"]]);
    fleet["findings"].as_array().unwrap().iter().map(brief).collect()
}

const JSON_1_30: &[&str] = &["--kubernetes-version=1.30", "--output=json"];

#[test]
fn equal_findings_stand_once_with_their_nodes_and_warnings_are_kept() {
    let nodes = [
        "node_name: a, kubelet_extra_config: {MaxPods: 5}",
        "node_name: b, kubelet_extra_config: {maxPod: 5}",
        "node_name: c",
        "node_name: d, kubelet_extra_config: {maxPod: 6}",
    ];
    let expected =
        json!([["error", "unknown-field", null, ["b", "d"]], ["warning", "corrected", null, ["a"]]]);
    assert_eq!(findings(&check(JSON_1_30, &nodes)), expected);

    let shown = check(&["--kubernetes-version=1.30"], &nodes);
    assert_eq!((shown.status, shown.stdout.matches("error[unknown-field]").count()), (1, 1));
    assert!(shown.stdout.contains("  2 nodes: b, d\n"), "{}", shown.stdout);
    assert!(shown.stdout.ends_with("Refused 2 of 4 nodes: 1 error, 1 warning.\n"), "{}", shown.stdout);
}

#[test]
fn a_large_fleet_keeps_its_order_and_a_finding_of_every_node_is_not_listed_by_name() {
    let node = |index: usize| match index % 100 {
        7 => format!("node_name: n{index}, fail_swap_on: maybe"),
        _ => format!("node_name: n{index}"),
    };
    let nodes: Vec<String> = (0..300).map(|index| node(index) + ", Strict: false").collect();
    let shown = check(
        &["--kubernetes-version=1.34", "examples/layers/cluster.yaml"],
        &nodes.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    for expected in ["  3 nodes: n7, n107, n207\n", "  all 300 nodes\n", "Refused 3 of 300 nodes"] {
        assert!(shown.stdout.contains(expected), "{expected}: {}", shown.stdout);
    }
}

#[test]
fn an_upgrade_names_the_release_at_which_each_node_is_refused() {
    let nodes = [
        "node_name: a, kubernetes_version: '1.32'",
        "node_name: b, kubernetes_version: '1.32', host_facts: {cgroup_version: 1}",
    ];
    assert_eq!(check(&[], &nodes).status, 0);
    let found = findings(&check(&["--upgrade-to=1.35", "--output=json"], &nodes));
    let errors: Vec<_> = found.as_array().unwrap().iter().filter(|finding| finding[0] == "error").collect();
    assert_eq!(errors, [&json!(["error", "cgroup-v1", "1.35", ["b"]])]);
}

#[test]
fn saved_facts_give_the_release_the_name_and_the_machine() {
    let facts = "kubernetes_version: 1.30.4, joined: false, hostname: a, swap: true";
    let checked = check(&["--output=json"], &[&format!("host_facts: {{{facts}}}")]);
    assert_eq!(findings(&checked), json!([["error", "swap-enabled", null, ["a"]]]));
}

#[test]
fn what_needs_a_fact_that_was_not_saved_is_left_to_the_node() {
    let checked = check(JSON_1_30, &["node_name: a, strict: true, node_ip: 192.0.2.0/24"]);
    assert_eq!(findings(&checked), json!([["note", "not-checked", null, ["a"]]]));
    let checked = check(&["--output=json"], &["node_name: a"]);
    assert_eq!(findings(&checked), json!([["error", "missing-option", null, ["a"]]]));
}

#[test]
fn a_node_is_named_by_x_name_or_its_line_and_no_name_shows_a_token() {
    let nodes = ["x-name: web_1, node_name: a, bad: 1", "bad: 1", &format!("x-name: {TOKEN}, bad: 1")];
    let checked = check(JSON_1_30, &nodes);
    assert_eq!(findings(&checked)[0][3].as_array().unwrap()[..2], ["web_1", "line 2"]);
    assert!(!checked.stdout.contains(SECRET));
}

#[test]
fn an_empty_fleet_fails() {
    for input in ["", "\n \r\n"] {
        let checked =
            run(&["check", "--batch", "--kubernetes-version=1.34", "examples/layers/cluster.yaml"], input);
        assert_eq!(checked.status, 1);
        assert!(checked.stdout.contains("The fleet is empty"), "{}", checked.stdout);
    }
}

#[test]
fn a_batch_in_another_format_gets_one_message_that_names_it() {
    let cases = [
        ("[{\"node_name\": \"a\"}]", "a JSON array"),
        ("\u{feff}[\n {\n  \"node_name\": \"a\"\n }\n]\n", "a JSON array"),
        ("{\"node_name\": \"a\"}\r{\"node_name\": \"b\"}\r", "carriage return"),
        ("{\r\n \"node_name\": \"a\"\r\n}\r\n", "spread over several lines"),
    ];
    for (input, expected) in cases {
        let checked =
            run(&["check", "--batch", "--kubernetes-version=1.34", "examples/layers/cluster.yaml"], input);
        assert_eq!((checked.status, checked.stdout.matches("error[").count()), (1, 1), "{}", checked.stdout);
        assert!(checked.stdout.contains(expected), "{}", checked.stdout);
        let rendered =
            run(&["render", "--batch", "--kubernetes-version=1.34", "examples/layers/cluster.yaml"], input);
        assert!(rendered.stdout.lines().next().unwrap().contains(expected), "{}", rendered.stdout);
    }
}

#[test]
fn an_unreadable_line_is_named_by_its_number_and_the_rest_are_checked() {
    let input = "{\"node_name\": \"a\"}\n\n{broken\n{\"node_name\": \"c\", \"bad\": 1}\n";
    let checked = run(&[&["check", "--batch"], JSON_1_30].concat(), input);
    let expected =
        json!([["error", "invalid-syntax", null, ["line 3"]], ["error", "unknown-option", null, ["c"]]]);
    assert_eq!(findings(&checked), expected);
    assert!(checked.stdout.contains("On line 3: "));
}
