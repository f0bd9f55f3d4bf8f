//! What the files hold.

use serde_json::json;

use crate::support::{TOKEN, render, request, run};

#[test]
fn each_release_gets_its_api_and_route() {
    for minor in 12..=37 {
        let response = render(&request(&format!("1.{minor}.0"), "CONFIG: {maxPods: 57}")).accepted();
        let api = [(31, "v1beta4"), (22, "v1beta3"), (15, "v1beta2"), (13, "v1beta1"), (12, "v1alpha3")]
            .iter()
            .find(|(from, _)| minor >= *from);
        assert_eq!(
            response.file("join_configuration")["apiVersion"],
            format!("kubeadm.k8s.io/{}", api.unwrap().1)
        );
        match minor {
            ..25 => assert_eq!(response.flags(), ["max-pods=57"]),
            25..30 => assert_eq!(response.file("kubelet_patch")["maxPods"], 57),
            _ => assert_eq!(response.file("kubelet_drop_in")["maxPods"], 57),
        }
    }
}

#[test]
fn the_oldest_api_has_its_own_shape() {
    let response = render(&request(
        "1.12",
        "kubernetes_cluster_name: lab, timeouts: {discovery: 1m}, ignore_preflight_errors: Swap",
    ));
    let expected = json!({
        "apiVersion": "kubeadm.k8s.io/v1alpha3", "kind": "JoinConfiguration", "clusterName": "lab",
        "discoveryToken": TOKEN, "tlsBootstrapToken": TOKEN, "discoveryTimeout": "1m",
        "discoveryTokenAPIServers": ["192.0.2.1:6443"], "discoveryTokenCACertHashes": [format!("sha256:{}", "ab".repeat(32))],
    });
    assert_eq!(response.file("join_configuration"), expected);
    assert_eq!(response["command"][4], "--ignore-preflight-errors=Swap");
}

#[test]
fn fields_become_flags_in_each_flags_syntax() {
    let config = "CONFIG: {authentication: {webhook: {cacheTTL: 90s}}, clusterDNS: [192.0.2.53, 192.0.2.54], kubeReserved: {cpu: 1, memory: 1Gi},
        evictionHard: {memory.available: 5%}, logging: {flushFrequency: 3000000000}, reservedMemory: [{numaNode: 1, limits: {memory: 1Gi}}]}";
    let expected = [
        "authentication-token-webhook-cache-ttl=90s",
        "cluster-dns=192.0.2.53,192.0.2.54",
        "eviction-hard=imagefs.available<15%,memory.available<5%,nodefs.available<10%,nodefs.inodesFree<5%",
        "kube-reserved=cpu=1,memory=1Gi",
        "log-flush-frequency=3s",
        "reserved-memory=1:memory=1Gi",
    ];
    assert_eq!(render(&request("1.24", config)).accepted().flags(), expected);
}

#[test]
fn the_health_endpoint_goes_in_a_patch_too_where_the_join_waits_on_it() {
    let response = render(&request("1.31", "CONFIG: {healthzPort: 10333, maxPods: 5}")).accepted();
    let patch = response.file("kubelet_patch");
    assert_eq!((&patch["healthzPort"], &patch["maxPods"]), (&json!(10333), &json!(null)));
    assert_eq!(
        response.file("join_configuration")["patches"]["directory"],
        response["directories"][0]["path"]
    );
}

#[test]
fn with_no_command_it_renders() {
    let input = request("1.34", "fail_swap_on: false").to_string();
    assert_eq!(run(&[], &input).stdout, run(&["render", "-"], &input).stdout);
}

#[test]
fn wrong_usage_is_status_2_and_shows_no_token() {
    for arguments in [
        &["render", "--token", TOKEN][..],
        &["render", &format!("--output={TOKEN}")],
        &["render", TOKEN],
        &["aply"],
    ] {
        let wrong = run(arguments, "");
        assert_eq!(wrong.status, 2);
        assert!(!(wrong.stdout + &wrong.stderr).contains(TOKEN));
    }
}
