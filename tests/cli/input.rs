//! Input as it really arrives: every form gives the same files as the clean one.

use serde_json::json;

use crate::node::Node;
use crate::support::{TOKEN, render, request, run};

const CLEAN: &str = "kubernetes_version: '1.30'
host_facts: {joined: true}
node_labels:
  a: '007'
kubelet_extra_config:
  kubeReserved: {cpu: '1'}
  systemReserved: {cpu: '1'}
";
/// From `openssl x509 -pubkey | openssl pkey -pubin -outform der | sha256sum`.
const PIN_OF_FIXTURE: &str = "52d1d67ff7040c8d3abb1b411e2149bf1149cdb1b931cd9b5a97a10428b7eec6";

#[test]
fn a_file_gives_the_same_bytes_however_it_was_saved() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
    };
    let anchors = CLEAN
        .replace("kubeReserved: ", "kubeReserved: &same ")
        .replace("systemReserved: {cpu: '1'}", "systemReserved: {<<: *same}");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        format!("# a\n---\n{CLEAN}...\n"),
        format!("{CLEAN}---\n"),
        CLEAN.replace('\'', ""),
        anchors,
    ];
    let expected = run(&["render"], CLEAN).stdout;
    for saved in
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(run(&["render"], &saved).stdout, expected, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn each_form_of_a_value_gives_the_same_files() {
    let pem = json!(include_str!("../fixtures/node.crt"));
    let command = json!(format!(
        "$ sudo kubeadm join 192.0.2.1:6443 --token {TOKEN} \\\r\n\t--discovery-token-ca-cert-hash sha256:{} \n",
        "AB".repeat(32)
    ));
    let forms: &[(&str, &str)] = &[
        (
            "fail_swap_on: false, CONFIG: {maxPods: 64}",
            "fail_swap_on: 'False', CONFIG: '{\"maxPods\": \"64\"}', cloud_provider: ''",
        ),
        (
            "CONFIG: {maxPods: 64}",
            "CONFIG: {apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, maxPods: 64, syncFrequency: 0s, containerRuntimeEndpoint: ''}",
        ),
        (
            "feature_gates: {QOSReserved: true, AllBeta: true}",
            "feature_gates: ['QOSReserved=true', ' AllBeta = True', __omit_place_holder__1f]",
        ),
        (
            "FLAGS: {v: 2, max-pods: 5, node-labels: a=b}",
            "FLAGS: ['--v=2', 'max-pods: \"5\"', {name: node-labels, value: a=b}]",
        ),
        (
            "node_extra_taints: ['a=b:NoSchedule']",
            "node_extra_taints: {a: {value: b, effect: noschedule, operator: Equal}}",
        ),
        ("", "kubernetes_version: v1.30.0-1.1, controller_address: \" https://192.0.2.1:6443/\\n\""),
        ("", "kubernetes_version: 1.3"),
        (
            "",
            &format!(
                "controller_address: null, token: null, discovery_token_hash: null, join_command: {command}"
            ),
        ),
        (
            &format!("discovery_token_hash: {PIN_OF_FIXTURE}"),
            &format!("discovery_token_hash: null, ca_cert: {pem}"),
        ),
    ];
    for (clean, given) in forms {
        assert_eq!(
            render(&request("1.30", given)).accepted()["files"],
            render(&request("1.30", clean))["files"],
            "{given}"
        );
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause_and_line() {
    let cases = [
        ("a: 1\na: 2\n", "line 2: duplicate key"),
        ("{\"a\": 1,\n\"a\": 2}", "line 2: duplicate key"),
        ("{\"a\": [\n{\"b\": 1,\n\"\\u0062\":\n2}]}", "line 3: duplicate key"),
        ("{\"a\": \"\\ud83d\\ude00\",\n\"b\": \"\\ud83d\"}", "line 2: a string has an escape"),
        ("a: 1\nb: \0\n", "line 2: the encoding"),
        ("a:\n\tb: 1\n", "line 2: a tab"),
        ("a: 1\n---\nb: 2\n", "second YAML document"),
        ("a: 1\nb: {{ name }}\n", "line 2: there is an unexpanded"),
        ("# nothing\n", "empty"),
        ("```yaml\na: 1\n```\n", "line 1: there is a Markdown code fence"),
        ("// note\n{\n\"a\": 1}", "line 1: JSON and YAML have no // comments"),
        ("a:\u{a0}1\nb: 2\n", "line 1: there is a no-break space"),
        ("token: \"abcdef.0123456789abcdef\nb: [\n", "not valid"),
    ];
    for (input, words) in cases {
        run(&["render"], input).response().assert_finding("error invalid-syntax", words);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let aliases: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    let cases = [
        (format!("a: {}", "x".repeat(1 << 20)), "larger"),
        (format!("a: {}", "[".repeat(100_000)), "nested"),
        (format!("{{\"a\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)), "nested"),
        (format!("{{\"a\": [{}0]}}", "0,".repeat(50_000)), "values"),
        (format!("a:\n{}x", "- ".repeat(100_000)), "nested"),
        (format!("a0: &a0 x\n{aliases}"), "aliases"),
    ];
    for (input, words) in cases {
        run(&["render"], input).response().assert_finding("error limit-exceeded", words);
    }
}

#[test]
fn layers_merge_by_key_and_findings_name_their_file() {
    let folder = Node::bare("1.34");
    let cluster = request(
        "1.34",
        "feature_gates: 'QOSReserved=true,AllBeta=true', node_name: a, FLAGS: [--v=2], CONFIG: {clusterDNS: [192.0.2.53], maxPods: 5}",
    );
    folder.write("/cluster.json", &cluster.to_string());
    folder.write("/node.yaml", "feature_gates: {AllBeta: null}\nnode_name: ''\nkubelet_extra_arguments: {v: 4}\nkubelet_extra_config:\n  clusterDNS: [192.0.2.54]\n  PodsPerCore: 1\n");
    let [cluster, node] = ["cluster.json", "node.yaml"].map(|name| format!("{}/{name}", folder.root()));
    let response = run(&["render", &cluster, &node], "").response();
    let merged = "feature_gates: QOSReserved=true, FLAGS: {v: 4}, CONFIG: {clusterDNS: [192.0.2.54], maxPods: 5, podsPerCore: 1}";
    assert_eq!(response["files"], render(&request("1.34", merged))["files"]);
    assert_eq!(response["findings"][0]["source"], json!({"file": node, "line": 6}));
}

#[test]
fn a_hiera_knockout_that_arrives_is_refused_by_name() {
    let knockouts = [
        "CONFIG: {maxPods: 5, --maxPods: null}",
        "CONFIG: {evictionHard: {--memory.available: ''}}",
        "CONFIG: {clusterDNS: [--10.0.0.10]}",
        "CONFIG: {resolvConf: --}",
        "FLAGS: {v: 2, --v: ''}",
        "FLAGS: {v: --}",
        "feature_gates: {--NodeSwap: true}",
        "node_labels: {--example.com/pool: null}",
        "node_extra_taints: ['--a=b:NoSchedule']",
        "ignore_preflight_errors: [--Swap]",
        "cloud_provider: --",
    ];
    for options in knockouts {
        render(&request("1.34", options)).assert_finding("error invalid-option", "Hiera knockout");
    }
    render(&request("1.34", "FLAGS: {--v: 2, --node-ip: null}, allow: [--port]")).accepted();
    render(&request("1.34", "CONFIG: {--max-pods: 5}")).assert_finding("error unknown-field", "maxPods");
}

#[test]
fn help_is_a_whole_sentence_where_there_is_nothing_to_choose_from() {
    let response = render(&request("1.25", "CONFIG: {topologyManagerPolicyOptions: {x: 'true'}}"));
    response.assert_finding("error invalid-value", "takes nothing in 1.25");
    render(&request("1.34", "cloud_provider: mine"))
        .assert_finding("error unsupported-cloud-provider", "external");
}

#[test]
fn the_example_layers_give_each_value_from_the_last_file_that_has_it() {
    let files = ["cluster", "pool", "node"].map(|name| format!("examples/layers/{name}.yaml"));
    let rendered = run(&["render", "--kubernetes-version=1.34", &files[0], &files[1], &files[2]], "");
    let response: serde_json::Value = serde_json::from_str(&rendered.stdout).unwrap();
    let drop_in = response["files"][1]["content"].as_str().unwrap();
    assert!(
        drop_in.ends_with("failSwapOn: false\nkubeReserved:\n  memory: \"1Gi\"\nmaxPods: 250\n"),
        "{drop_in}"
    );
}
