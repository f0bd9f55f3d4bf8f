//! What kubeadm and the cluster give a node stays out of its request.

use super::import;
use crate::stock::KUBEADM_UNIT_TEXT;

fn flags_file(flags: &str) -> String {
    format!("KUBELET_KUBEADM_ARGS=\"{flags}\"")
}

#[test]
fn kubeadms_own_flags_are_named_and_not_pinned() {
    let lines = [
        "--cgroup-driver=systemd --network-plugin=cni --pod-infra-container-image=k8s.gcr.io/pause:3.1 \
         --resolv-conf=/run/systemd/resolve/resolv.conf",
        "--container-runtime=remote --container-runtime-endpoint=/var/run/crio/crio.sock",
        "--container-runtime-endpoint=unix:///var/run/containerd/containerd.sock \
         --pod-infra-container-image=mirror.example/pause:3.9",
        "--pod-infra-container-image=registry.k8s.io/pause:3.10.1",
    ];
    for line in lines {
        let file = flags_file(&format!("{line} --max-pods=70"));
        let process = format!("/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml {line} --max-pods=70");
        let with_unit = [KUBEADM_UNIT_TEXT, &file];
        for files in [&[file.as_str()][..], &[&process], &with_unit] {
            import(&[], files).gives("CONFIG: {maxPods: 70}").mentions(line.split(' ').next().unwrap());
        }
    }
}

#[test]
fn the_same_flags_are_kept_where_an_operator_has_set_them() {
    let image = "--pod-infra-container-image=registry.k8s.io/pause:3.9";
    import(&[], &[KUBEADM_UNIT_TEXT, &flags_file(image), &format!("KUBELET_EXTRA_ARGS={image}")])
        .gives("pause_image: 'registry.k8s.io/pause:3.9'");
    import(&[], &[&flags_file("--container-runtime-endpoint=/srv/cri.sock --cgroup-driver=systemd")])
        .gives("cri_socket: /srv/cri.sock, CONFIG: {cgroupDriver: systemd}");
}

#[test]
fn under_docker_the_flag_chooses_the_pause_image() {
    import(
        &["--kubernetes-version", "1.18"],
        &[&flags_file("--pod-infra-container-image=a.example/pause:3.2")],
    )
    .gives("kubernetes_version: '1.18', container_runtime: docker, pause_image: 'a.example/pause:3.2'")
    .passes_check();
}

#[test]
fn a_dump_keeps_only_a_dns_server_that_cannot_be_kubeadms() {
    let dump = |server| {
        format!(
            "kubeletconfig: {{clusterDNS: ['{server}'], clusterDomain: shop.example,
              resolvConf: /run/systemd/resolve/resolv.conf, containerRuntimeEndpoint: 'unix:///var/run/crio/crio.sock'}}"
        )
    };
    for server in ["10.96.0.10", "172.20.0.138", "fd00:10:96::a"] {
        import(&[], &[&dump(server)]).gives("").mentions(server).mentions("shop.example");
    }
    for server in ["169.254.20.10", "192.0.2.53"] {
        import(&[], &[&dump(server)]).gives(&format!("CONFIG: {{clusterDNS: [{server}]}}"));
    }
    let cluster = "{kind: ConfigMap, data: {kubelet: 'clusterDNS: [192.0.2.53]'}}";
    import(&[], &[cluster, &dump("192.0.2.53")]).gives("");
    import(&[], &[cluster, &dump("10.96.0.10")]).gives("CONFIG: {clusterDNS: [10.96.0.10]}");
    import(&[], &["clusterDNS: [10.96.0.10]"]).gives("CONFIG: {clusterDNS: [10.96.0.10]}");
}

#[test]
fn a_value_that_is_a_default_only_in_some_releases_is_kept_and_named() {
    let dump = "kubeletconfig: {failCgroupV1: false}";
    import(&[], &[dump])
        .gives("CONFIG: {failCgroupV1: false}")
        .mentions("the default of some releases: failCgroupV1");
    import(&["--kubernetes-version", "1.34"], &[dump]).gives("kubernetes_version: '1.34'");
}
