//! A requested value reaches the kubelet as it was meant, or the request is refused.

use serde_json::json;

use crate::support::{Response, render, request, run};

const THRESHOLD: &str = "CONFIG: {evictionHard: {memory.available: 300Mi}}";
const WITH_DEFAULTS: &str =
    "eviction-hard=imagefs.available<15%,memory.available<300Mi,nodefs.available<10%,nodefs.inodesFree<5%";
/// One release for each way in which a kubelet reads a zero: flags, patch, and both kinds of drop-in.
const RELEASES: [&str; 4] = ["1.24", "1.29", "1.31", "1.34"];

fn flags(version: &str, options: &str) -> Vec<String> {
    render(&request(version, options)).accepted().flags()
}

fn check(layer: &str) -> Response {
    let input = format!("host_facts: {{joined: true}}\n{layer}");
    run(&["check", "--output", "json", "--kubernetes-version", "1.34"], input).response()
}

#[test]
fn a_zero_that_a_config_file_would_lose_goes_as_a_flag() {
    for version in ["1.24", "1.29", "1.34"] {
        assert_eq!(flags(version, "CONFIG: {imageMinimumGCAge: 0s}"), ["minimum-image-ttl-duration=0s"]);
    }
    let kept = render(&request("1.31", "CONFIG: {imageMinimumGCAge: 0s}")).accepted();
    assert_eq!(kept.file("kubelet_drop_in")["imageMinimumGCAge"], "0s");
}

#[test]
fn a_zero_that_no_kubelet_can_work_with_is_refused_on_every_route() {
    let zeros = ["kubeAPIBurst", "eventBurst", "registryBurst", "maxPods", "maxOpenFiles", "port"];
    for version in RELEASES {
        for name in zeros {
            let response = render(&request(version, &format!("CONFIG: {{{name}: 0}}")));
            assert_eq!(response.codes("error").len(), 1, "{name} on {version}: {}", response["findings"]);
        }
    }
    let whole = request("1.34", "CONFIG: {kind: KubeletConfiguration, kubeAPIBurst: 0}");
    render(&whole).assert_finding("error zero-becomes-default", "100");
}

#[test]
fn the_zeros_that_kubeadm_prints_ask_for_nothing() {
    let pastes = [
        "syncFrequency: 0s, streamingConnectionIdleTimeout: 0s, containerRuntimeEndpoint: ''",
        "kind: KubeletConfiguration, imageMinimumGCAge: 0s, shutdownGracePeriod: 0s",
        "logging: {flushFrequency: 0}",
    ];
    for version in RELEASES {
        let plain = render(&request(version, "CONFIG: {maxPods: 70}"));
        for paste in pastes {
            let pasted = render(&request(version, &format!("CONFIG: {{maxPods: 70, {paste}}}"))).accepted();
            assert_eq!(pasted["files"], plain["files"], "{paste} on {version}");
        }
    }
}

#[test]
fn an_empty_map_empties_the_kubelets_or_is_refused() {
    assert_eq!(flags("1.24", "CONFIG: {evictionHard: {}}"), ["eviction-hard="]);
    let patched = render(&request("1.29", "CONFIG: {evictionHard: {}}")).accepted();
    assert_eq!(patched.file("kubelet_patch")["evictionHard"], json!({}));
    for version in ["1.29", "1.34"] {
        let options = "CONFIG: {kubeReserved: {}}, cluster_kubelet_config: {kubeReserved: {cpu: 1}}";
        render(&request(version, options)).assert_finding("error no-effect", "kube-reserved: \"\"");
    }
    assert_eq!(flags("1.34", "FLAGS: {eviction-hard: ''}"), ["eviction-hard="]);
}

#[test]
fn one_threshold_keeps_the_defaults_or_the_clusters() {
    for version in ["1.24", "1.25"] {
        assert_eq!(flags(version, THRESHOLD), [WITH_DEFAULTS]);
        let cluster = "cluster_kubelet_config: {evictionHard: {pid.available: 9%, memory.available: 1Gi}}";
        let response = render(&request(version, &format!("{THRESHOLD}, {cluster}"))).accepted();
        assert_eq!(response.flags(), ["eviction-hard=memory.available<300Mi,pid.available<9%"]);
        assert_eq!(response.codes("warning"), [""; 0]);
    }
    assert_eq!(flags("1.29", "FLAGS: {eviction-hard: 'memory.available<300Mi'}"), [WITH_DEFAULTS]);
}

#[test]
fn the_clusters_headers_are_not_copied_to_a_command_line() {
    let options = "CONFIG: {staticPodURLHeader: {Pool: [a]}}, cluster_kubelet_config: {staticPodURLHeader: {Key: [sesame]}}";
    let response = render(&request("1.24", options));
    response.assert_finding("error replaces-cluster-map", "drops Key");
    assert!(!response.to_string().contains("sesame"));
}

#[test]
fn a_key_with_nothing_after_it_is_refused_with_its_line() {
    let cases = [
        ("kubelet_extra_config:", "kubelet_extra_config has no value on line 2"),
        ("kubelet_extra_config:\n  # maxPods: 5\n", "kubelet_extra_config has no value on line 2"),
        (
            "kubelet_extra_config:\n  kubeReserved:\n    memory:\n    cpu: 1\n",
            "memory has no value on line 4",
        ),
        ("node_labels: {pool: }", "node_labels.pool has no value on line 2"),
        ("node_extra_taints:\n- a:NoSchedule\n-\n", "node_extra_taints[1] has no value"),
    ];
    for (layer, words) in cases {
        check(layer).assert_finding("error invalid-option", words);
    }
    for layer in ["kubelet_extra_config: null", "node_labels: {pool: ~}", "x-anchors:"] {
        assert_eq!(check(layer).accepted().findings().count(), 0, "{layer}");
    }
}
