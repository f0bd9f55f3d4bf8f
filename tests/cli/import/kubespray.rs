//! Kubespray's variables.

use super::import;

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
fn each_variable_with_a_counterpart_is_carried_over() {
    let cases = [
        ("cloud_provider: external", "cloud_provider: external"),
        ("cloud_provider: oci", "cloud_provider: external"),
        ("kube_log_level: 4", "CONFIG: {logging: {verbosity: 4}}"),
        ("kubelet_runtime_cgroups: /a.slice", "FLAGS: {runtime-cgroups: /a.slice}"),
        ("kubelet_flexvolumes_plugins_dir: /flex", "CONFIG: {volumePluginDir: /flex}"),
        ("kube_manifest_dir: /pods", "CONFIG: {staticPodPath: /pods}"),
        ("kube_cert_dir: /etc/ssl/k8s/", "ca_cert_path: /etc/ssl/k8s/ca.crt"),
        ("dns_domain: shop.example", "CONFIG: {clusterDomain: shop.example}"),
        ("ip: 192.0.2.7\nip6: 2001:db8::7", "node_ip: '192.0.2.7,2001:db8::7'"),
        ("ip: 192.0.2.7\nkubelet_address: 192.0.2.8", "node_ip: 192.0.2.8"),
        (
            "enable_nodelocaldns: true\nkubelet_config_extra_args: {clusterDNS: [192.0.2.53]}",
            "CONFIG: {clusterDNS: [192.0.2.53]}",
        ),
        ("enable_nodelocaldns: true", "CONFIG: {clusterDNS: [169.254.25.10]}"),
        (
            "{enable_nodelocaldns: false, dns_mode: manual, manual_dns_server: 192.0.2.53}",
            "CONFIG: {clusterDNS: [192.0.2.53]}",
        ),
        ("loadbalancer_apiserver: {address: 192.0.2.1, port: 8383}", "controller_address: '192.0.2.1:8383'"),
        ("loadbalancer_apiserver: {address: '2001:db8::1'}", "controller_address: '[2001:db8::1]:6443'"),
        ("kube_image_repo: a.example\npod_infra_image_tag: 3.10", "pause_image: 'a.example/pause:3.10'"),
        (
            "kubelet_tracing: true\nkubelet_tracing_endpoint: localhost:1",
            "CONFIG: {tracing: {endpoint: 'localhost:1', samplingRatePerMillion: 100}}",
        ),
        (
            "containerd_use_systemd_cgroup: false\nkubelet_config_extra_args_cgroupfs: {cgroupRoot: /}",
            "CONFIG: {cgroupDriver: cgroupfs, cgroupRoot: /}",
        ),
        (
            "kubeadm_patches: [{target: kubeletconfiguration, patch: {maxPods: 70}}, {target: etcd, patch: {a: b}}]",
            "CONFIG: {maxPods: 70}",
        ),
        (
            "node_labels: {node-role.kubernetes.io/web: '', tier: front}",
            "node_labels: {tier: front}, node_admin_labels: {node-role.kubernetes.io/web: ''}",
        ),
    ];
    for (variables, request) in cases {
        import(&[], &[variables]).gives(request).never_mentions("no counterpart");
    }
}

#[test]
fn a_variable_that_kubespray_would_not_use_is_named() {
    let names = [
        "apiserver_loadbalancer_domain_name",
        "dns_mode",
        "kube_apiserver_port",
        "kube_image_repo",
        "kube_reserved_cgroups",
        "kubeadm_patches_dir",
        "kubelet_runtime_cgroups_cgroupfs",
        "kubelet_tracing",
        "kubelet_tracing_endpoint",
        "manual_dns_server",
        "pod_infra_image_repo",
        "system_reserved_cgroups_for_service_slice",
    ];
    for name in names {
        import(&[], &[&format!("{name}: some")]).gives("").mentions(&format!("{name} is left out"));
    }
}

#[test]
fn an_enforced_reservation_has_its_cgroup() {
    let enforced = "{kubelet_enforce_node_allocatable: 'pods,system-reserved', system_reserved: true}";
    let config = |cgroup| {
        format!("CONFIG: {{enforceNodeAllocatable: [pods, system-reserved], systemReservedCgroup: {cgroup}}}")
    };
    import(&[], &[enforced]).gives(&config("/system.slice"));
    import(&[], &["system_reserved_cgroups: /os.slice", enforced]).gives(&config("/os.slice"));
    let as_in_sample = "system_reserved_cgroups_for_service_slice: base.slice
system_reserved_cgroups: '/{{ system_reserved_cgroups_for_service_slice }}'";
    import(&[], &[enforced, as_in_sample]).gives(&config("/base.slice"));
    import(&[], &["kube_reserved: yes"]).gives("CONFIG: {kubeReservedCgroup: /kube.slice}");
}

#[test]
fn the_defaults_that_the_request_lacks_are_named_once() {
    let imported =
        import(&[], &["system_cpu_reserved: 1", "kubelet_config_extra_args: {protectKernelDefaults: false}"])
            .mentions("kubeReserved.memory (256Mi)")
            .mentions("systemReserved.memory (512Mi)")
            .never_mentions("systemReserved.cpu")
            .never_mentions("protectKernelDefaults");
    assert_eq!(imported.stderr.matches("Kubespray has defaults").count(), 1);
    import(&[], &["kubelet_custom_config: {maxPods: 70}"]).never_mentions("Kubespray");
}

#[test]
fn a_later_file_replaces_a_whole_variable_as_in_ansible() {
    import(&[], &["node_taints: ['a:NoSchedule']\nkubelet_max_pods: 70", "node_taints: ['b:NoSchedule']"])
        .gives("node_extra_taints: ['b:NoSchedule'], CONFIG: {maxPods: 70}")
        .mentions("/1:1: One value of node_taints");
}

#[test]
fn a_value_from_the_vault_is_left_out() {
    let variables =
        "kube_override_hostname: !vault |\n  $ANSIBLE_VAULT;1.2;AES256;site\n  6162\nkubelet_max_pods: 70";
    import(&[], &[variables]).gives("CONFIG: {maxPods: 70}").mentions("kube_override_hostname is left out");
    import(&[], &["kubelet_max_pods: !custom 70"]).refused().mentions("a YAML tag");
}
