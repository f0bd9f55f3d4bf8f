//! What kops keeps outside `spec.kubelet`, and its defaults.

use super::import;

#[test]
fn each_field_with_a_counterpart_is_carried_over() {
    let cases = [
        ("kubelet: {experimentalAllowedUnsafeSysctls: [net.*]}", "CONFIG: {allowedUnsafeSysctls: [net.*]}"),
        ("clusterDNSDomain: shop.example", "CONFIG: {clusterDomain: shop.example}"),
        ("kubeDNS: {nodeLocalDNS: {enabled: true}}", "CONFIG: {clusterDNS: [169.254.20.10]}"),
        (
            "kubeDNS: {nodeLocalDNS: {enabled: true}}, kubelet: {clusterDNS: 192.0.2.53}",
            "CONFIG: {clusterDNS: [192.0.2.53]}",
        ),
        ("containerd: {address: /run/a.sock}", "cri_socket: /run/a.sock"),
        (
            r#"containerd: {configAdditions: {'plugins."io.containerd.grpc.v1.cri".sandbox_image': 'a.example/p:1'}}"#,
            "pause_image: 'a.example/p:1'",
        ),
    ];
    for (spec, request) in cases {
        import(&[], &[&format!("{{kind: Cluster, spec: {{{spec}}}}}")]).gives(request);
    }
}

#[test]
fn the_defaults_that_the_request_lacks_are_named() {
    import(&[], &["{kind: InstanceGroup, spec: {kubelet: {logLevel: 4}}}"])
        .mentions("shutdownGracePeriod (30s)")
        .never_mentions("logging.verbosity");
}

#[test]
fn a_groups_text_replaces_its_clusters() {
    let cluster =
        "{kind: Cluster, spec: {kubelet: {clusterDNS: 192.0.2.53, evictionHard: memory.available<1Gi}}}";
    let group =
        "{kind: InstanceGroup, spec: {kubelet: {clusterDNS: 192.0.2.54, evictionHard: nodefs.available<9%}}}";
    import(&[], &[cluster, group])
        .gives("CONFIG: {clusterDNS: [192.0.2.54], evictionHard: {nodefs.available: 9%}}");
}
