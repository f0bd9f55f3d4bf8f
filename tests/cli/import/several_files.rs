//! Files that belong together, and files that have nothing to add.

use super::import;
use crate::support::run;

#[test]
fn a_file_with_nothing_of_use_does_not_fail_the_others() {
    let useless = [
        "",
        "# later",
        "ntp_enabled: true",
        "kind: Pod",
        "LANG=C",
        "[kube_node]\nweb-1 ansible_host=192.0.2.7\n[etcd]\n",
        "$ANSIBLE_VAULT;1.1;AES256\n6162",
        "K3S_URL=https://192.0.2.1",
        "[Service]\nExecStart=/usr/bin/containerd",
    ];
    for file in useless {
        println!("{file}");
        import(&[], &[file]).refused().mentions("unknown-format");
        for useful in ["kubelet_max_pods: 70", "--max-pods=70"] {
            import(&[], &[useful, file]).gives("CONFIG: {maxPods: 70}").mentions("/2");
            import(&[], &[file, useful]).gives("CONFIG: {maxPods: 70}").mentions("/1");
        }
    }
    import(&[], &useless).refused();
}

#[test]
fn another_services_unit_is_no_drop_in_for_the_kubelet() {
    let units =
        ["[Service]\nExecStart=/usr/bin/kubelet --max-pods=70", "[Service]\nExecStart=/usr/bin/containerd"];
    import(&[], &units).gives("CONFIG: {maxPods: 70}").mentions("/2 is left out");
}

#[test]
fn a_broken_file_fails_since_it_may_hold_settings() {
    import(&[], &["kubelet_max_pods: 70", "node_labels: {a: b"]).refused().mentions("invalid-syntax");
}

#[test]
fn the_file_that_config_names_is_used_in_either_order() {
    let config = "kind: KubeletConfiguration\nmaxPods: 70\npodsPerCore: 2";
    let flags = |name| format!("--config=/srv/{name} --pods-per-core=3");
    for files in [[config, &flags("1")], [&flags("2"), config]] {
        import(&[], &files).gives("CONFIG: {maxPods: 70, podsPerCore: 3}").never_mentions("--config");
    }
    import(&[], &[&flags("site.yaml"), config]).mentions("/2 for that file").never_mentions("warning");
}

#[test]
fn kubeadms_config_is_not_taken_for_the_sites() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.yaml");
    std::fs::write(&config, "maxPods: 70").unwrap();
    run(&["import", "-", config.to_str().unwrap()], "--config=/srv/site.yaml")
        .mentions("the settings in /srv/site.yaml");
}
