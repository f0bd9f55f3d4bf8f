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
