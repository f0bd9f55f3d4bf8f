//! Each mistake in a request gets its finding, and what works gets none.

use std::collections::BTreeSet;

use crate::node_findings;
use crate::support::{TOKEN, render, request, run};

/// Release, options, the finding, and words that it must have.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    ("1.34", "node_name: '{{ name }}'", "error unexpanded-variable", "node_name"),
    ("1.34", "node_lables: {a: b}", "error unknown-option", "node_labels"),
    ("1.34", "maxPods: 5", "error unknown-option", "kubelet_extra_config"),
    ("1.34", "token: null", "error missing-option", "token"),
    ("1.34", "token: abcde.0123456789abcdef", "error invalid-option", "token"),
    ("1.34", "token: 123456.1234567891", "error invalid-option", "Quote"),
    ("1.34", "node_name: Worker", "warning corrected", "worker"),
    ("1.34", "CONFIG: {MaxPods: 5}", "warning corrected", "maxPods"),
    ("1.34", "FLAGS: {max_pods: 5}", "warning corrected", "max-pods"),
    ("1.34", "CONFIG: {maxPods: 5}, FLAGS: {max-pods: 6}", "error conflict", "kubelet_extra_config.maxPods"),
    ("1.34", "config_file: /var/lib/kubelet/config.yaml", "error conflict", "config_file"),
    ("1.34", "discovery_file: /etc/cluster.conf", "note no-effect", "controller_address"),
    ("1.34", "CONFIG: {evictionHard: {}}", "error no-effect", "removes nothing"),
    ("1.34", "node_labels: {a: abcdef.0123456789abcdef}", "error misplaced-token", "node_labels"),
    ("1.34", "node_labels: {a: abcdef.0123456789abcdef}, allow: misplaced-token", "error misplaced-token", "cannot be allowed"),
    ("1.34", "node_labels: {a: search.kubernetesengine}, allow: misplaced-token", "warning misplaced-token", "shaped like"),
    ("1.34", "node_labels: {app.elasticsearchcluster.example/role: 'a b'}", "error invalid-value", "app.elasticsearchcluster.example/role"),
    ("1.34", "template: 'kind: {{ nope }}'", "error invalid-template", "nope"),
    ("1.34", "template: '{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}'", "error limit-exceeded", "fuel"),
    ("1.11", "", "error unsupported-version", "1.12"),
    ("1.99", "", "warning newer-version", "only warn"),
    ("1.99", "feature_gates: {Future: true}", "warning unknown-gate", "Future"),
    ("1.34", "host_facts: {kubernetes_version: 1.31.4}", "error version-mismatch", "1.31.4"),
    ("1.37", "api_version: v1beta3", "error unsupported-api", "v1beta4"),
    ("1.34", "api_version: v1beta3", "warning deprecated-api", "v1beta4"),
    ("1.29", "timeouts: {tlsBootstrap: 1m}", "error not-in-api", "v1beta4"),
    ("1.21", "image_pull_policy: Never", "error not-in-api", "v1beta3"),
    ("1.21", "image_pull_policy: IfNotPresent", "note not-in-api", "v1beta3"),
    ("1.34", "skip_ca_verification: true", "warning insecure-discovery", "ca_cert"),
    ("1.34", "skip_phases_join: preflite", "error unknown-phase", "preflight"),
    ("1.34", "ignore_preflight_errors: Swapp", "warning unknown-preflight-check", "Swap"),
    ("1.27", "ignore_preflight_errors: all", "error join-would-fail", "1.28"),
    ("1.30", "CONFIG: {healthzPort: 10333}", "error join-would-fail", "joined"),
    ("1.30", "FLAGS: {register-node: false}", "error join-would-fail", "Node"),
    ("1.29", "FLAGS: {max-open-files: 3}", "error join-would-fail", "files"),
    ("1.29", "FLAGS: {config-dir: /etc/a}", "error join-would-fail", "KUBELET_CONFIG_DROPIN_DIR_ALPHA"),
    ("1.29", "kubelet_config_route: drop_in", "error unsupported-route", "1.30"),
    ("1.24", "CONFIG: {shutdownGracePeriod: 30s}", "error no-flag", "1.25"),
    ("1.34", "FLAGS: {provider-id: 'a b'}", "error unsafe-flag-value", "' '"),
    ("1.34", "FLAGS: {provider-id: 'a\"b'}, allow: unsafe-flag-value", "error unsafe-flag-value", "cannot be allowed"),
    ("1.34", "FLAGS: {max-pods: 5}", "note flag-has-field", "maxPods"),
    ("1.25", "CONFIG: {imageServiceEndpoint: 'unix:///run/a.sock'}", "note sent-as-flag", "1.27"),
    ("1.29", "CONFIG: {maxPods: 5}", "note upgrade-needs-patches", "--patches"),
    ("1.34", "CONFIG: {authentication: {webhook: {enable: true}}}", "error unknown-field", "enabled"),
    ("1.34", "CONFIG: {logging: {sanitization: true}}", "error removed-field", "1.24"),
    ("1.34", "FLAGS: {maxPods: 5}", "error unknown-flag", "max-pods"),
    ("1.35", "FLAGS: {pod-infra-container-image: pause}", "error removed-flag", "pause_image"),
    ("1.20", "FLAGS: {experimental-fail-swap-on: false}", "warning renamed-flag", "fail-swap-on"),
    ("1.21", "feature_gates: {NodeSwap: true}", "error unknown-gate", "1.22"),
    ("1.26", "FLAGS: {feature-gates: DynamicKubeletConfig=true}", "error removed-gate", "1.26"),
    ("1.26", "CONFIG: {featureGates: {CSIMigration: false}}", "error locked-gate", "locked"),
    ("1.34", "feature_gates: {NodeSwap: true}", "warning deprecated-gate", "generally available"),
    ("1.31", "feature_gates: {DisableNodeKubeProxyVersion: true}", "warning patch-dependent-gate", "patch release"),
    ("1.29", "CONFIG: {memorySwap: {swapBehavior: LimitedSwap}}", "error needs-gate", "NodeSwap"),
    ("1.35", "feature_gates: {DynamicResourceAllocation: true, DRADeviceBindingConditions: true, DRAResourceClaimDeviceStatus: false}", "error needs-gate", "DRAResourceClaimDeviceStatus"),
    ("1.34", "CONFIG: {cpuManagerPolicy: static, reservedSystemCPUs: '0', cpuManagerPolicyOptions: {align-by-socket: true}}", "error needs-gate", "AlphaOptions"),
    ("1.26", "CONFIG: {tracing: {}}", "error needs-gate", "KubeletTracing"),
    ("1.34", "CONFIG: {containerRuntimeEndpoint: ''}", "error invalid-option", "unix://"),
    ("1.37", "feature_gates: DefaultPodSysctls=true, CONFIG: {defaultPodSysctls: {net.a: 1, net/a: 2}}", "error incompatible-settings", "twice"),
    ("1.34", "CONFIG: {logging: {format: json, verbosity: 129}}", "error incompatible-settings", "silence"),
    ("1.34", "FLAGS: {help: false}", "error join-would-fail", "exit"),
    ("1.34", "CONFIG: {authentication.webhook.enabled: true}", "error unknown-field", "webhook.enabled? It goes"),
    ("1.23", "CONFIG: {logging: {format: json}}, FLAGS: {logtostderr: false}", "error incompatible-settings", "text format"),
    ("1.30", "timeouts: {discovery: 1m}", "error no-effect", "discovery timeout"),
    ("1.34", "CONFIG: {maxPods: many}", "error wrong-type", "whole number"),
    ("1.34", "CONFIG: {syncFrequency: 1d1h}", "error wrong-type", "25h"),
    ("1.34", "CONFIG: {memoryManagerPolicy: static}", "error invalid-value", "Static"),
    ("1.34", "CONFIG: {kubeReserved: {memory: 1GB}}", "error invalid-value", "1Gi"),
    ("1.24", "FLAGS: {eviction-hard: 'memory.availble<1Gi'}", "error invalid-value", "memory.available"),
    ("1.34", "node_ip: [192.0.2.1, 192.0.2.2]", "error invalid-value", "IPv6"),
    ("1.34", "node_extra_taints: ['a=b:Never']", "error invalid-value", "NoSchedule"),
    ("1.34", "FLAGS: {healthz-port: 65536}", "error out-of-range", "65535"),
    ("1.34", "CONFIG: {imageGCHighThresholdPercent: 70}", "error incompatible-settings", "cluster_kubelet_config"),
    ("1.34", "CONFIG: {evictionSoft: {memory.available: 1Gi}}", "error incompatible-settings", "grace period"),
    ("1.34", "CONFIG: {cpuManagerPolicy: static}", "error incompatible-settings", "reserved CPU"),
    ("1.34", "CONFIG: {reservedSystemCPUs: '0', systemReservedCgroup: /a}", "error incompatible-settings", "both"),
    ("1.34", "CONFIG: {memoryManagerPolicy: Static, reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]}", "error incompatible-settings", "100Mi"),
    ("1.34", "CONFIG: {maxParallelImagePulls: 3}", "error incompatible-settings", "serializeImagePulls"),
    ("1.16", "node_labels: {node-role.kubernetes.io/worker: ''}", "error restricted-label", "kubectl label"),
    ("1.15", "node_labels: {node-role.kubernetes.io/worker: ''}", "warning restricted-label", "1.16"),
    ("1.29", "cloud_provider: gce", "error unsupported-cloud-provider", "DisableCloudProviders"),
    ("1.29", "CONFIG: {evictionHard: {memory.available: 1Gi}}", "warning replaces-cluster-map", "not known here"),
    ("1.34", "CONFIG: {syncFrequency: 0s}", "warning zero-becomes-default", "left out"),
    ("1.34", "CONFIG: {hairpinMode: ''}", "error zero-becomes-default", "promiscuous-bridge"),
    ("1.34", "host_facts: {swap: true}", "error swap-enabled", "fail_swap_on"),
    ("1.18", "host_facts: {cgroup_version: 2}", "error cgroup-v2", "does not start"),
    ("1.35", "host_facts: {cgroup_version: 1}", "error cgroup-v1", "failCgroupV1"),
    ("1.30", "CONFIG: {memorySwap: {swapBehavior: LimitedSwap}}, host_facts: {cgroup_version: 1}", "error cgroup-v1", "LimitedSwap"),
    ("1.34", "feature_gates: LoggingAlphaOptions=true, CONFIG: {logging: {options: {json: {splitStream: true}}}}", "note sent-as-flag", "lost"),
    ("1.30", "CONFIG: {resolvConf: /etc/a.conf}", "note sent-as-flag", "resolv-conf"),
    ("1.34", "cgroup_driver: systemd, host_facts: {container_runtime: crio, runtime_cgroup_driver: cgroupfs}", "error cgroup-driver-mismatch", "cgroup_manager"),
    ("1.34", "host_facts: {container_runtime: containerd, runtime_cgroup_driver: cgroupfs}", "warning cgroup-driver-mismatch", "cluster_kubelet_config"),
    ("1.35", "pause_image: a.example/pause:3.10, container_runtime: containerd", "warning pause-image-not-used", "sandbox_image"),
    ("1.35", "pause_image: a.example/pause:3.10, configure_runtime: true", "warning files-not-enough", "a.example/pause"),
    ("1.34", "CONFIG: {systemReserved: {memory: 925Mi}}, host_facts: {memory: 1Gi}", "error exceeds-machine", "1Mi less"),
    ("1.34", "CONFIG: {kubeReserved: {cpu: 2001m}}, host_facts: {cpus: 0-1}", "error exceeds-machine", "2 CPUs"),
    ("1.34", "CONFIG: {reservedSystemCPUs: '2'}, host_facts: {cpus: 0-1}", "error exceeds-machine", "online are 0-1"),
    ("1.34", "CONFIG: {topologyManagerPolicy: restricted}, host_facts: {numa_nodes: 0-8}", "error exceeds-machine", "9 NUMA"),
    ("1.34", "node_ip: 192.0.2.9, host_facts: {addresses: [192.0.2.20/24]}", "warning node-identity", "192.0.2.20"),
    ("1.34", "host_facts: {hostname: worker_1}", "warning node-identity", "worker_1"),
    ("1.34", "host_facts: {cpus: 8}", "error invalid-option", "0-7"),
    ("1.34", "host_facts: {memory: 16}", "error invalid-option", "16Gi"),
    ("1.34", "host_facts: {addresses: [eth0]}", "error invalid-option", "eth0"),
    ("1.34", "reserve: tiered, host_facts: {cpus: 0-1}", "error missing-option", "host_facts.memory"),
    ("1.34", "reserve: per_pod", "error missing-option", "host_facts.cpus"),
    ("1.34", "reserve: most", "error invalid-option", "per_pod"),
    ("1.34", "CONFIG: {systemReserved: {memory: 5%}}", "error missing-option", "host_facts.memory"),
    ("1.34", "CONFIG: {systemReserved: {cpu: 101%}}, host_facts: {cpus: 0-1}", "error invalid-value", "100%"),
    ("1.34", "node_ip: 192.0.2.0/24", "error missing-option", "host_facts.addresses"),
    ("1.23", "cgroup_driver: systemd, CONFIG: {enforceNodeAllocatable: [pods, kube-reserved], kubeReserved: {memory: 1Gi}, kubeReservedCgroup: /system.slice/kubelet.service}", "warning missing-cgroup", "/kubelet.service.slice"),
    ("1.34", "CONFIG: {cgroupRoot: /pods.slice}", "warning missing-cgroup", "/pods.slice.slice"),
    ("1.34", "CONFIG: {kubeReserved: {memory: 512m}}", "error no-effect", "512Mi"),
    ("1.34", "CONFIG: {serverTLSBootstrap: true}", "note advice", "approve"),
    ("1.29", "CONFIG: {staticPodPath: pods}", "note advice", "for /var/lib/kubelet/pods,"),
    ("1.30", "CONFIG: {staticPodPath: pods}", "note advice", "for /pods,"),
    ("1.34", "CONFIG: {maxPods: 21, podsPerCore: 10}, host_facts: {cpus: 0-1}", "note advice", "20 pods"),
    ("1.34", "node_name: Worker, strict: true", "error corrected", "worker"),
    ("1.34", "node_name: Worker, strict: true, allow: corrected", "warning corrected", "worker"),
    ("1.34", "CONFIG: {vendorMode: fast}, allow: vendorMode", "warning unknown-field", "vendorMode"),
    ("1.34", "CONFIG: {maxPods: -1}, allow: maxPods", "error out-of-range", "maxPods"),
    ("1.34", "CONFIG: {maxPods: -1}, allow: 'out-of-range:maxPods'", "warning out-of-range", "maxPods"),
];

#[rustfmt::skip]
const SOUND: &[(&str, &str)] = &[
    ("1.34", "CONFIG: {imageGCHighThresholdPercent: 70}, cluster_kubelet_config: {imageGCLowThresholdPercent: 60}"),
    ("1.34", "CONFIG: {evictionHard: {memory.available: 1Gi}}"),
    ("1.33", "CONFIG: {evictionHard: {memory.available: 1Gi}, mergeDefaultEvictionSettings: true}, kubelet_config_route: patch"),
    ("1.34", "CONFIG: {kubeReserved: {memory: 1181116006400m}, systemReserved: {}}"),
    ("1.30", "timeouts: {discovery: 300s}"),
    ("1.29", "CONFIG: {maxParallelImagePulls: 3}"),
    ("1.34", "node_name: app.elasticsearch7cluster.example, node_labels: {service.kubernetesengine.example/a: b}"),
    ("1.23", "CONFIG: {logging: {format: json}}, FLAGS: {logtostderr: true, skip-headers: false}"),
    ("1.34", "CONFIG: {cpuManagerPolicy: static, reservedSystemCPUs: '0'}"),
    ("1.34", "CONFIG: {memoryManagerPolicy: Static, kubeReserved: {memory: 924Mi}, reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]}"),
    ("1.34", "CONFIG: {runtimeRequestTimeout: 60s}, FLAGS: {runtime-request-timeout: 1m}"),
    ("1.34", "FLAGS: {streaming-connection-idle-timeout: 0}"),
    ("1.34", "node_labels: {node.kubernetes.io/pool: a, topology.kubernetes.io/zone: b}, node_ip: '192.0.2.1, 2001:db8::1'"),
    ("1.30", "CONFIG: {healthzPort: 10333}, host_facts: {joined: true, kubelet_flags: [--config-dir=/etc/kubernetes/kubelet.conf.d]}"),
    ("1.34", "host_facts: {swap: true}, cluster_kubelet_config: {failSwapOn: false}"),
    ("1.34", "CONFIG: {systemReserved: {memory: 924Mi}}, host_facts: {memory: 1Gi}"),
    ("1.34", "CONFIG: {kubeReserved: {cpu: 2}}, host_facts: {cpus: 0-1}"),
    ("1.34", "CONFIG: {systemReserved: {memory: 9Ti}, reservedSystemCPUs: '999', protectKernelDefaults: true}"),
    ("1.34", "CONFIG: {serverTLSBootstrap: true}"),
    ("1.34", "reserve: per_pod, host_facts: {cpus: 0-1}"),
    ("1.34", "reserve: tiered, CONFIG: {kubeReserved: {cpu: 1, memory: 1Gi}}"),
    ("1.23", "container_runtime: docker, pause_image: a.example/pause:3.6"),
    ("1.34", "pause_image: a.example/pause:3.6, host_facts: {runtime_pause_image: 'a.example/pause:3.6'}"),
];

/// Arguments, input, the finding, and its words.
#[rustfmt::skip]
const OF_COMMANDS: &[(&[&str], &str, &str, &str)] = &[
    (&["render"], "a: [", "error invalid-syntax", "line"),
    (&["render", "no/such/file"], "", "error io-failure", "no/such/file"),
    (&["check", "-o", "json", "--upgrade-to", "1.25"], "{kubernetes_version: '1.24', host_facts: {joined: true}}", "note route-change", "patch"),
];
const OF_IMPORT: [(&str, &str); 2] =
    [("colour: blue", "unknown-format"), ("kind: JoinConfiguration\ndryRun: true", "not-imported")];

#[test]
fn each_mistake_is_named() {
    for (version, options, finding, words) in MISTAKES {
        println!("{version}: {options}");
        render(&request(version, options)).assert_finding(finding, words);
    }
    for (arguments, input, finding, words) in OF_COMMANDS {
        run(arguments, input).response().assert_finding(finding, words);
    }
    for (input, code) in OF_IMPORT {
        assert!(run(&["import"], input).stderr.contains(&format!("[{code}]")), "{code}");
    }
}

#[test]
fn what_works_passes_without_a_warning() {
    for (version, options) in SOUND {
        let response = render(&request(version, options)).accepted();
        assert_eq!(response.codes("warning"), [""; 0], "{options}");
    }
}

#[test]
fn a_token_that_the_request_does_not_give_is_refused_and_not_shown() {
    let places = [
        "node_labels: {a: TOKEN}",
        "node_labels: {TOKEN: a}",
        "node_extra_taints: ['a=TOKEN:NoSchedule']",
        "node_name: TOKEN",
        "cri_socket: /run/TOKEN.sock",
        "FLAGS: {provider-id: TOKEN}",
        "CONFIG: {staticPodURLHeader: {Authorization: [Bearer TOKEN]}}",
        "config_file: /etc/TOKEN.yaml",
        "patches_directory: /etc/TOKEN",
        "kubelet_config_dir: /etc/TOKEN/a",
    ];
    for place in places {
        let options = format!("token: null, host_facts: {{joined: true}}, {}", place.replace("TOKEN", TOKEN));
        render(&request("1.34", &options)).assert_finding("error misplaced-token", "shaped like");
    }
}

#[test]
fn all_mistakes_come_in_one_run_and_once_each() {
    let options = "node_name: a_b, CONFIG: {maxPod: 1, imageGCHighThresholdPercent: x}, feature_gates: A=true, FLAGS: {b: c}";
    let response = render(&request("1.34", options));
    assert_eq!(
        response.codes("error"),
        ["invalid-option", "wrong-type", "unknown-field", "unknown-flag", "unknown-gate"]
    );
}

#[test]
fn every_code_has_a_case_and_an_explanation() {
    // These need a running machine, for which the simulation stands in.
    let scenarios =
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/simulation/scenarios/**/*.rs")).unwrap();
    let scenarios: Vec<String> =
        scenarios.map(|path| std::fs::read_to_string(path.unwrap()).unwrap()).collect();
    let quoted = scenarios.iter().flat_map(|source| source.split('"'));
    let of_converge =
        quoted.filter_map(|text| text.split_once(": ")).map(|(finding, _)| finding).filter(|finding| {
            ["error ", "warning ", "note "].iter().any(|severity| finding.starts_with(severity))
        });
    let expected = (MISTAKES.iter().map(|case| case.2))
        .chain(OF_COMMANDS.iter().map(|case| case.2))
        .chain([crate::templates::NOT_ISOLATED])
        .chain(OF_IMPORT.iter().map(|case| case.1))
        .chain(node_findings::CASES.iter().map(|case| case.finding));
    let tested: BTreeSet<&str> =
        expected.chain(of_converge).filter_map(|finding| finding.rsplit(' ').next()).collect();
    let schema: serde_json::Value = serde_json::from_str(&run(&["schema"], "").stdout).unwrap();
    let codes: BTreeSet<&str> =
        schema["x-findings"].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(tested, codes);
    for code in codes {
        assert!(run(&["explain", code], "").stdout.contains("a finding code"), "{code}");
    }
}

#[test]
fn an_upgrade_names_the_release_where_each_thing_breaks() {
    let request = request("1.23", "FLAGS: {network-plugin: cni, logtostderr: true}, CONFIG: {maxPods: 5}");
    let response =
        run(&["check", "--output", "json", "--upgrade-to", "1.31"], request.to_string()).response();
    let when = |code: &str| -> Vec<_> {
        response
            .findings()
            .filter(|found| found["code"] == code)
            .map(|found| found["from_version"].clone())
            .collect()
    };
    assert_eq!(when("removed-flag"), ["1.24", "1.26"]);
    assert_eq!(when("route-change"), ["1.25", "1.30"]);
}

#[test]
fn render_and_check_judge_a_machine_from_its_facts() {
    for command in [&["render"][..], &["check", "-o", "json"]] {
        let on = |facts: &str| {
            let options = format!(
                "reserve: tiered, CONFIG: {{systemReserved: {{memory: 1Gi}}}}, host_facts: {{{facts}}}"
            );
            run(command, request("1.34", &options).to_string()).response()
        };
        let allocatable = serde_json::json!({"cpu": "1930m", "memory": "1948Mi"});
        assert_eq!(on("cpus: 0-1, memory: 4Gi").accepted()["allocatable"], allocatable);
        on("cpus: 0-1, memory: 1Gi").assert_finding("error exceeds-machine", "only 1Gi");
    }
    assert_eq!(render(&request("1.34", "host_facts: {memory: 4Gi}")).accepted().get("allocatable"), None);
}

#[test]
fn check_points_at_the_line() {
    let checked = run(
        &["check", "--kubernetes-version", "1.34"],
        "host_facts: {joined: true}\nkubelet_extra_config:\n  maxPod: 5\n",
    );
    assert_eq!(checked.status, 1);
    assert!(checked.stdout.contains("<stdin>:3: kubelet_extra_config.maxPod"), "{}", checked.stdout);
    assert!(!checked.stdout.contains('\x1b'), "colour is for terminals");
}
