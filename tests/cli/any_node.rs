//! `check --any-node`.

use crate::support::{Response, run};

fn check(options: &str) -> Response {
    let options = options.replace("CONFIG", "kubelet_extra_config");
    run(&["check", "--any-node", "--output=json"], format!("{{{options}}}")).response()
}

#[test]
fn passes_what_some_node_accepts() {
    let requests = [
        "",
        "host_facts: {joined: false}, skip_phases_join: [no-such-phase]",
        // One for old releases only, and one for new.
        "feature_gates: {DynamicKubeletConfig: true}",
        "CONFIG: {imageMaximumGCAge: 1h}",
        "reserve: tiered, node_ip: 192.0.2.0/24, CONFIG: {systemReserved: {memory: 5%}}",
        // The cluster's config may lower the other threshold, or turn the gate on.
        "CONFIG: {imageGCHighThresholdPercent: 50}",
        "kubernetes_version: '1.29', feature_gates: {NodeSwap: true}, CONFIG: {imageMaximumGCAge: 1h}",
        "strict: true, CONFIG: {evictionHard: {memory.available: 1Gi}}",
    ];
    for request in requests {
        assert_eq!(check(request).accepted().findings().count(), 0, "{request}");
    }
}

#[test]
fn refuses_what_no_node_accepts() {
    let cases = [
        ("CONFIG: {maxPod: 5}", "error unknown-field", "maxPods"),
        ("CONFIG: {maxPods: many}", "error wrong-type", "maxPods"),
        ("token: abc", "error invalid-option", "token"),
        ("kubernetes_version: '1.34', feature_gates: {DynamicKubeletConfig: true}", "error removed-gate", ""),
        (
            "CONFIG: {imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 60}",
            "error incompatible-settings",
            "",
        ),
        (
            "feature_gates: {DynamicKubeletConfig: true}, CONFIG: {imageMaximumGCAge: 1h}",
            "note missing-option",
            "No release from",
        ),
    ];
    for (request, expected, words) in cases {
        let response = check(request);
        assert_eq!(response["ok"], false, "{request}");
        response.assert_finding(expected, words);
    }
    // Another release would not help, so none is named.
    assert_eq!(check("bad: 1").findings().count(), 1);
}
