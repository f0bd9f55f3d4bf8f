//! `render --output terraform`, as the data source `external` calls it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Run, SECRET, request, run};

/// Terraform sends only strings, and a map as its JSON.
fn query(request: &Value) -> String {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let entries = request.as_object().unwrap().iter();
    json!(entries.map(|(key, value)| (key, as_text(value))).collect::<BTreeMap<_, _>>()).to_string()
}

fn external(request: &Value) -> (Run, BTreeMap<String, String>) {
    let done = run(&["render", "--output", "terraform"], query(request));
    let result = serde_json::from_str(&done.stdout).expect("a flat object of strings");
    (done, result)
}

#[test]
fn the_flat_form_loses_nothing_of_the_request_or_the_response() {
    let settings = "CONFIG: {maxPods: 60, evictionHard: {memory.available: 5%}}, FLAGS: {v: 2}, \
        node_extra_taints: [{key: a, effect: NoSchedule}], node_labels: {a: b}, timeouts: {discovery: 1m}, \
        ignore_preflight_errors: [Swap, Mem], configure_runtime: true, cgroup_driver: systemd";
    for facts in ["{cpus: 0-3, memory: 8Gi}", "{joined: true}"] {
        let request = request("1.34", &format!("{settings}, host_facts: {facts}"));
        let response: Value = serde_json::from_str(&run(&["render"], request.to_string()).stdout).unwrap();
        let (done, mut result) = external(&request);
        assert_eq!(done.status, 0, "{}", done.stderr);
        for (key, value) in response.as_object().unwrap() {
            let text = result.remove(key).expect(key);
            let decoded = if value.is_string() { text.into() } else { text.parse::<Value>().unwrap() };
            assert_eq!(decoded, *value, "{key}");
        }
        let mut files = response["files"].as_array().unwrap().iter();
        let join_file = files.find(|file| file["role"] == "join_configuration");
        assert_eq!(
            result["join_configuration"],
            join_file.map_or("", |file| file["content"].as_str().unwrap())
        );
        assert_eq!(result.keys().collect::<Vec<_>>(), ["join_configuration", "warnings"]);
    }
}

#[test]
fn warnings_are_in_the_result_as_plain_text_and_notes_are_not() {
    let (done, result) = external(&request("1.34", "configure_runtime: true, cgroup_driver: systemd"));
    assert!(done.status == 0 && done.stderr.contains("warning[files-not-enough]: "), "{}", done.stderr);
    assert!(result["warnings"].starts_with("warning[files-not-enough]: "), "{}", result["warnings"]);

    let (done, result) = external(&request("1.34", "reserve: tiered, host_facts: {cpus: 0-3, memory: 8Gi}"));
    assert!(done.stderr.starts_with("note["), "{}", done.stderr);
    assert_eq!(result["warnings"], "");
}

#[test]
fn a_refusal_fails_with_its_reason_on_standard_error() {
    let (done, result) = external(&request("1.34", "CONFIG: {maxPod: 60}"));
    assert_eq!((done.status, result["ok"].as_str()), (1, "false"));
    assert!(done.stderr.contains("Did you mean maxPods?"), "{}", done.stderr);
    assert!(!done.stderr.contains(SECRET) && !done.stdout.contains(SECRET));
}
