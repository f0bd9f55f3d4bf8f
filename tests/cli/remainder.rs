//! What `render` says beyond its files, and the commands that need no credentials.

use serde_json::{Value, json};

use crate::node::{CLUSTER_CONFIG, DROP_IN, HEADER, JOIN_FILE, Node};
use crate::stock::{CONTAINERD, DEFAULTS};
use crate::support::{Response, SECRET, TOKEN, render, request, run};

const SETTINGS: &str = "feature_gates: {QOSReserved: true}, CONFIG: {maxPods: 60}";
const CONFIG_DIR: &str = "--config-dir=/etc/kubernetes/kubelet.conf.d";
const NO_CREDENTIALS: &str = "controller_address: null, token: null, discovery_token_hash: null";

fn render_with(flag: &str, request: &Value) -> Response {
    run(&["render", flag], request.to_string()).response()
}

fn facts(node: &Node) -> Value {
    serde_json::from_str(&run(&["facts", "--root", node.root()], "").stdout).unwrap()
}

fn request_on(node: &Node, options: &str) -> Value {
    let mut request = request(node.version, options);
    request["host_facts"] = facts(node);
    request
}

fn joined_with(version: &'static str, config: &str, flags: &str) -> Node {
    let node = Node::bare(version);
    node.join(config, &format!("KUBELET_KUBEADM_ARGS=\"{flags}\"\n"));
    node
}

/// The paths of the findings `files-not-enough`.
fn lacking(response: &Response) -> Vec<&str> {
    let findings = response.findings().filter(|finding| finding["code"] == "files-not-enough");
    findings.map(|finding| finding["path"].as_str().unwrap()).collect()
}

#[test]
fn before_the_join_the_files_are_enough() {
    for version in ["1.22", "1.29", "1.34"] {
        let options = format!("{SETTINGS}, node_labels: {{a: b}}, node_extra_taints: ['a=b:NoSchedule']");
        let response = render_with("--files-only", &request(version, &options)).accepted();
        assert_eq!(response["kubelet_flags"], json!([]));
        assert_eq!(response["runtime_settings"], json!({}));
        assert_eq!(response.codes("warning"), [""; 0]);
    }
}

#[test]
fn a_joined_node_gets_the_flags_that_no_file_carries() {
    let as_flags = json!(["--feature-gates=QOSReserved=true", "--max-pods=60"]);
    for (version, flags) in [("1.22", &as_flags), ("1.29", &as_flags), ("1.34", &json!([CONFIG_DIR]))] {
        let request = request(version, &format!("{SETTINGS}, host_facts: {{joined: true}}"));
        let response = render(&request).accepted();
        assert_eq!(response["kubelet_flags"], *flags, "{version}");
        response.assert_finding("warning files-not-enough", "kubelet_flags");
        render_with("--files-only", &request).assert_finding("error files-not-enough", "has joined");
    }
}

#[test]
fn what_apply_has_put_in_place_is_enough() {
    let options = format!(
        "{SETTINGS}, configure_runtime: true, pause_image: 'a.example/pause:3.9', node_labels: {{a: b}}, \
         node_extra_taints: ['a=b:NoSchedule'], reserve: 'tiered', container_runtime: containerd, \
         FLAGS: {{v: 2, sync-frequency: 120s, eviction-hard: 'memory.available<1Gi'}}"
    );
    for version in ["1.24", "1.29", "1.34"] {
        let node = Node::stock_joined(version);
        let before = render(&request_on(&node, &options)).accepted();
        assert!(lacking(&before).contains(&"pause_image") && lacking(&before).len() > 4, "{}", *before);
        node.apply(&options).accepted();
        let after = render_with("--files-only", &request_on(&node, &options)).accepted();
        assert!(after["kubelet_flags"].as_array().unwrap().contains(&"--v=2".into()));
        assert_eq!(after["runtime_settings"]["pause_image"], "a.example/pause:3.9");
    }
}

#[test]
fn only_a_value_that_has_changed_is_lacking() {
    for version in ["1.22", "1.29"] {
        let node = Node::joined(version);
        node.apply(SETTINGS).accepted();
        let response = render(&request_on(&node, &SETTINGS.replace("60", "70")));
        assert_eq!(lacking(&response), ["kubelet_extra_config.maxPods"], "{version}");
    }
}

#[test]
fn a_flag_on_the_node_beats_the_drop_in() {
    let flags = format!("{CONFIG_DIR} --feature-gates=MemoryQoS=true --kube-reserved=cpu=1,memory=1Gi");
    let node = joined_with("1.34", CLUSTER_CONFIG, &flags);
    assert_eq!(lacking(&render(&request_on(&node, SETTINGS))), [""; 0]);

    node.write(DEFAULTS, "KUBELET_EXTRA_ARGS=--max-pods 50\n");
    let options = "feature_gates: {MemoryQoS: false}, CONFIG: {maxPods: 60, kubeReserved: {memory: 2Gi}}";
    let response = render(&request_on(&node, options)).accepted();
    response.assert_finding("warning files-not-enough", "maxPods loses to a flag");
    let wanted =
        [CONFIG_DIR, "--feature-gates=MemoryQoS=false", "--kube-reserved=cpu=1,memory=2Gi", "--max-pods=60"];
    assert_eq!(response["kubelet_flags"], json!(wanted));
}

#[test]
fn a_kubelet_that_reads_another_folder_is_not_told_to_give_that_up() {
    let node = joined_with("1.34", CLUSTER_CONFIG, "--config-dir=/etc/theirs");
    render(&request_on(&node, SETTINGS))
        .assert_finding("warning files-not-enough", "Set kubelet_config_dir to /etc/theirs");
    let followed = request_on(&node, &format!("{SETTINGS}, kubelet_config_dir: /etc/theirs"));
    render_with("--files-only", &followed).accepted();
}

#[test]
fn a_patched_map_keeps_the_nodes_other_keys_as_a_flag() {
    let node = joined_with("1.29", &format!("{HEADER}kubeReserved: {{cpu: 100m}}\n"), "");
    let response = render(&request_on(&node, "CONFIG: {kubeReserved: {memory: 1Gi}}"));
    assert_eq!(response["kubelet_flags"], json!(["--kube-reserved=cpu=100m,memory=1Gi"]));
}

#[test]
fn a_patched_field_that_no_flag_can_carry_is_still_named() {
    let secret = "staticPodURLHeader: {Authorization: [hunter2]}, staticPodURL: 'https://a.example'";
    for config in ["shutdownGracePeriod: 30s", "providerID: 'a b'", secret] {
        let response =
            render(&request("1.29", &format!("CONFIG: {{{config}}}, host_facts: {{joined: true}}")));
        response.assert_finding("warning files-not-enough", "no flag can carry it");
        assert!(!response["kubelet_flags"].to_string().contains("hunter2"));
    }
}

#[test]
fn what_only_the_cluster_or_a_new_join_can_change_is_named() {
    let node = Node::stock_joined("1.34");
    for (options, words) in [
        ("node_labels: {a: b}", "only on a new Node"),
        ("node_extra_taints: ['a=b:NoSchedule']", "only on a new Node"),
        ("node_admin_labels: {node-role.kubernetes.io/worker: ''}", "sync-node"),
        ("node_name: other", "has joined as worker"),
        ("container_runtime: crio", "has joined with containerd"),
    ] {
        render(&request_on(&node, options)).assert_finding("warning files-not-enough", words);
    }
    let same = render(&request_on(&node, "node_name: worker, container_runtime: containerd"));
    assert_eq!(lacking(&same), [""; 0]);
}

#[test]
fn the_runtimes_settings_are_given_and_not_claimed_to_be_set() {
    let options = "configure_runtime: true, pause_image: 'a.example/pause:3.10'";
    let node = Node::stock("1.34");
    node.write(CONTAINERD, "version = 2\n");
    for request in [request("1.34", options), request_on(&node, options)] {
        let response = render(&request).accepted();
        let wanted = json!({"cgroup_driver": "systemd", "pause_image": "a.example/pause:3.10"});
        assert_eq!(response["runtime_settings"], wanted);
        assert_eq!(lacking(&response), ["configure_runtime", "pause_image"]);
        assert!(!response.to_string().contains("runtime-change"));
    }
    let text = run(&["render", "-o", "text"], request("1.34", options).to_string()).stdout;
    assert!(
        text.contains("# The container runtime needs the sandbox image a.example/pause:3.10\n"),
        "{text}"
    );

    let checked = run(&["check", "-o", "json"], request("1.34", options).to_string()).response();
    assert_eq!(checked.codes("note"), ["runtime-change"]);
    assert_eq!(lacking(&checked), [""; 0]);
}

#[test]
fn each_lacking_part_is_allowed_by_itself() {
    let with = |allow: &str| {
        let options =
            format!("configure_runtime: true, pause_image: 'a.example/pause:3.10', allow: [{allow}]");
        render_with("--files-only", &request("1.34", &options))
    };
    assert_eq!(with("'files-not-enough:pause_image'").codes("error"), ["files-not-enough"]);
    with("'files-not-enough:pause_image', 'files-not-enough:cgroup_driver'").accepted();
    with("files-not-enough").accepted();
    let labels = "node_admin_labels: {a: b}, allow: ['files-not-enough:node_admin_labels']";
    render_with("--files-only", &request("1.34", labels)).accepted();
}

#[test]
fn the_facts_hold_no_secret() {
    let config = format!("{HEADER}maxPods: 7\nstaticPodURLHeader: {{Authorization: [hunter2]}}\n");
    let flags = format!("--v=2 --manifest-url=https://me:hunter2@a.example --node-labels=a={TOKEN}");
    let facts = facts(&joined_with("1.34", &config, &flags));
    assert_eq!(facts["kubelet_config"]["maxPods"], 7);
    assert_eq!(facts["kubelet_flags"], json!(["--config=/var/lib/kubelet/config.yaml", "--v=2"]));
    assert!(!facts.to_string().contains("hunter2") && !facts.to_string().contains(SECRET));
}

#[test]
fn what_the_facts_copy_from_the_node_is_not_held_against_the_request() {
    let config = format!("{HEADER}providerID: '{{{{ id }}}}'\nclusterDNS:\nmaxPod: many\n");
    let node = joined_with("1.34", &config, "--v=2 --no-such-flag stray --node-labels=a={{b}}");
    assert_eq!(render(&request_on(&node, "strict: true")).accepted()["findings"], json!([]));
}

#[test]
fn the_join_file_alone_carries_what_flags_can() {
    for version in ["1.22", "1.29", "1.34", "1.37"] {
        let response =
            render_with("--join-file-only", &request(version, &format!("{SETTINGS}, strict: true")));
        let response = response.accepted();
        assert_eq!(response.flags(), ["feature-gates=QOSReserved=true", "max-pods=60"], "{version}");
        assert_eq!(response["files"].as_array().unwrap().len(), 1);
        assert_eq!(response["directories"], json!([]));
    }
}

#[test]
fn the_join_file_alone_is_refused_where_a_second_file_is_needed() {
    for (options, words) in [
        ("CONFIG: {shutdownGracePeriod: 30s}", "shutdownGracePeriod has no flag"),
        ("CONFIG: {providerID: 'a b'}", "cannot carry intact"),
        ("CONFIG: {maxPods: 60}, kubelet_config_route: drop_in", "50-kubejoin.conf"),
        ("configure_host: true", "sysctl.d"),
    ] {
        let request = request("1.34", &format!("{options}, allow: [files-not-enough]"));
        render_with("--join-file-only", &request).assert_finding("error files-not-enough", words);
    }
    let misspelt = render_with("--join-file-only", &request("1.34", "CONFIG: {maxPod: 60}"));
    assert_eq!(misspelt.codes("error"), ["unknown-field"]);
}

#[test]
fn the_join_file_alone_names_what_the_join_command_has_to_carry() {
    let options = "skip_phases_join: preflight";
    render_with("--join-file-only", &request("1.18", options))
        .assert_finding("error files-not-enough", "--skip-phases=preflight");
    let allowed = format!("{options}, allow: ['files-not-enough:skip-phases']");
    render_with("--join-file-only", &request("1.18", &allowed)).accepted();
    render_with("--join-file-only", &request("1.34", options)).accepted();
}

#[test]
fn the_join_file_alone_stays_the_same_after_the_join_until_a_setting_changes() {
    let before = render_with("--join-file-only", &request("1.34", SETTINGS));
    let node = joined_with("1.34", CLUSTER_CONFIG, "--feature-gates=QOSReserved=true --max-pods=60");
    let after = render_with("--join-file-only", &request_on(&node, SETTINGS)).accepted();
    assert_eq!(after["files"], before["files"]);
    let changed = render_with("--join-file-only", &request_on(&node, &SETTINGS.replace("60", "70")));
    changed.assert_finding("error files-not-enough", "maxPods");
}

#[test]
fn the_flag_names_the_release() {
    let mut unpinned = request("1.22", SETTINGS);
    let by_flag =
        |request: &Value| run(&["render", "--kubernetes-version", "v1.34.3"], request.to_string()).stdout;
    let pinned = run(&["render"], request("1.34.3", SETTINGS).to_string()).stdout;
    assert_eq!(by_flag(&unpinned), pinned);
    unpinned["kubernetes_version"] = Value::Null;
    assert_eq!(by_flag(&unpinned), pinned);
}

#[test]
fn check_needs_all_credentials_or_none() {
    let check =
        |options: &str| run(&["check", "-o", "json"], request("1.34", options).to_string()).response();
    let without = check(&format!("{NO_CREDENTIALS}, strict: true")).accepted();
    without.assert_finding("note not-checked", "no credentials");
    // The join's own options are checked too.
    assert_eq!(check(&format!("{NO_CREDENTIALS}, skip_phases_join: nope")).codes("error"), ["unknown-phase"]);
    assert_eq!(check("token: null").codes("error"), ["missing-option"]);
    let malformed = check("controller_address: null, discovery_token_hash: null, token: abc");
    assert!(malformed["ok"] == false && malformed.codes("note").is_empty());
    assert_eq!(render(&request("1.34", NO_CREDENTIALS)).codes("error"), ["missing-option"; 3]);
}

#[test]
fn an_image_needs_no_token_and_keeps_none() {
    let node = Node::stock("1.34");
    let build = |options: &str| {
        let arguments = ["converge", "--no-join", "--root", node.root(), "-o", "json"];
        run(&arguments, request("1.34", options).to_string()).response()
    };
    let image = format!("{SETTINGS}, {NO_CREDENTIALS}");
    assert_eq!(build(&format!("{SETTINGS}, token: null")).codes("error"), ["missing-option"]);
    build(SETTINGS).accepted();
    assert!(node.read(JOIN_FILE).contains(TOKEN));

    let built = build(&image).accepted();
    built.assert_finding("note missing-option", "no join file");
    assert!(built["command"].is_null() && !node.path(JOIN_FILE).exists());
    assert!(node.read(DROP_IN).contains("maxPods: 60"));
    assert!(!node.tree().values().flatten().any(|bytes| String::from_utf8_lossy(bytes).contains(SECRET)));
    assert_eq!(build(&image).accepted()["changed"], false);

    node.write(JOIN_FILE, "someone: else\n");
    build(&image).accepted();
    assert_eq!(node.read(JOIN_FILE), "someone: else\n");
}
