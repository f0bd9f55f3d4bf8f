//! What would mean something else in a request than it did in its source.

use super::import;

const PLACEHOLDERS: [&str; 10] = [
    "{{ hostvars[a] | default(b) }}",
    "<%= @address %>",
    "%{facts.networking.ip}",
    "${ADDRESS}",
    "${ADDRESS:=192.0.2.1}",
    "$ADDRESS",
    "$(hostname -I | cut -f 1)",
    "`hostname -i`",
    "<node-ip>",
    "__NODE_IP__",
];

#[test]
fn a_placeholder_is_never_a_value() {
    for placeholder in PLACEHOLDERS {
        let sources = [
            ("kind: KubeletConfiguration\nmaxPods: 70\nclusterDNS: ['X']", "clusterDNS"),
            ("maxPods: 70\nevictionHard: {memory.available: 'X'}", "evictionHard.memory.available"),
            ("maxPods: 70\nkubeReserved: {'X': 1}", "kubeReserved"),
            ("maxPods: 70\nreservedMemory: [{numaNode: 0, limits: {memory: 'X'}}]", "reservedMemory"),
            ("KUBELET_EXTRA_ARGS=\"--node-ip=X --max-pods=70\"", "--node-ip"),
            ("--node-ip X\n--max-pods=70", "--node-ip"),
            ("[Service]\nExecStart=/bin/kubelet --node-ip=X --max-pods=70", "--node-ip"),
            (
                "kind: JoinConfiguration\nnodeRegistration:
                  taints: [{key: pool, value: 'X', effect: NoSchedule}]
                  kubeletExtraArgs: [{name: node-ip, value: 'X'}, {name: max-pods, value: '70'}]",
                "kubeletExtraArgs.node-ip",
            ),
        ];
        for (source, name) in sources {
            let source = source.replace("'X'", &format!("'{placeholder}'"));
            let source =
                source.replace("=X", &format!("={placeholder}")).replace(" X", &format!(" {placeholder}"));
            println!("{source}");
            let imported = import(&[], &[&source]).gives("CONFIG: {maxPods: 70}").mentions(name);
            assert!(!imported.stderr.contains("no flag"), "{}", imported.stderr);
        }
    }
}

#[test]
fn of_a_list_only_the_item_with_the_placeholder_goes() {
    import(&[], &["kubelet_custom_flags: ['--node-ip={{ ip }}', --max-pods=70]"])
        .gives("CONFIG: {maxPods: 70}")
        .mentions("kubelet_custom_flags.--node-ip is left out");
}

#[test]
fn what_only_resembles_a_placeholder_or_was_written_empty_is_kept() {
    import(&[], &["--eviction-soft=memory.available<1Gi,nodefs.available<9% --node-labels=a=b__c__d"]).gives(
        "node_labels: {a: b__c__d}, CONFIG: {evictionSoft: {memory.available: 1Gi, nodefs.available: 9%}}",
    );
    import(&[], &["enforceNodeAllocatable: []"]).gives("CONFIG: {enforceNodeAllocatable: []}");
}

#[test]
fn flags_under_a_templates_condition_are_refused() {
    for text in [
        "--v=2\n{% if gpu %}\n--max-pods=8\n{% endif %}",
        "# a\nKUBELET_EXTRA_ARGS=<% if @a %> --v=2 <% end %>",
    ] {
        import(&[], &[text]).refused().mentions("On line 2: there is a template's statement");
    }
}

#[test]
fn what_kubespray_does_not_write_is_not_set() {
    let variables = "kubelet_max_pods: 70\nkubelet_enforce_node_allocatable: '\"\"'\neviction_hard: {}
kube_memory_reserved: ''\ntls_cipher_suites: []\nkubelet_swap_behavior: LimitedSwap";
    import(&[], &[variables])
        .gives("CONFIG: {maxPods: 70}")
        .mentions(
            "eviction_hard, kube_memory_reserved, kubelet_enforce_node_allocatable and tls_cipher_suites",
        )
        .mentions("kubelet_swap_behavior is left out");
}

#[test]
fn kubespray_lets_pods_swap_where_it_allows_swap() {
    let allowed = "kubelet_fail_swap_on: false";
    import(&[], &[allowed])
        .gives("CONFIG: {failSwapOn: false, memorySwap: {swapBehavior: LimitedSwap}}")
        .mentions("LimitedSwap");
    import(&[], &["kubelet_swap_behavior: NoSwap", allowed])
        .gives("CONFIG: {failSwapOn: false, memorySwap: {swapBehavior: NoSwap}}");
    import(&[], &["kube_version: 1.28.3", allowed])
        .gives("kubernetes_version: 1.28.3, CONFIG: {failSwapOn: false}");
}

#[test]
fn kubesprays_hardening_variables_are_fields() {
    let variables =
        "kube_read_only_port: 0\ntls_min_version: VersionTLS13\ntls_cipher_suites: [TLS_AES_128_GCM_SHA256]
kubelet_streaming_connection_idle_timeout: 5m\nkubelet_make_iptables_util_chains: false
kubelet_authentication_token_webhook: true\nkubelet_authorization_mode_webhook: false";
    import(&[], &[variables]).gives(
        "CONFIG: {readOnlyPort: 0, tlsMinVersion: VersionTLS13, tlsCipherSuites: [TLS_AES_128_GCM_SHA256],
          streamingConnectionIdleTimeout: 5m, makeIPTablesUtilChains: false,
          authentication: {webhook: {enabled: true}}, authorization: {mode: AlwaysAllow}}",
    );
}

#[test]
fn hieras_gates_are_kubeadms() {
    for key in ["kubernetes::feature_gates", "kubernetes::config::worker::feature_gates"] {
        let data = format!(
            "{key}: {{RootlessControlPlane: true}}\nkubernetes::containerd_sandbox_image: a.example/pause:1"
        );
        import(&[], &[&data])
            .gives("pause_image: 'a.example/pause:1'")
            .mentions(&format!("{key} is left out"));
    }
}

#[test]
fn a_key_that_lost_its_indent_refused() {
    let cases = [
        ("evictionSoft:\nimagefs.available: 20%", "under evictionSoft,"),
        ("systemReserved:\n  cpu: 1\nmemory: 1Gi", "under systemReserved,"),
        ("featureGates:\nMemoryQoS: true", "under featureGates,"),
        ("memorySwap:\nswapBehavior: NoSwap", "under memorySwap,"),
    ];
    for (fields, help) in cases {
        import(&[], &[&format!("kind: KubeletConfiguration\n{fields}")]).refused().mentions(help);
    }
}
