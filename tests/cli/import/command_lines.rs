//! Units, environment files and bare flags.

use super::import;

const STOCK_DROP_IN: &str = "[Service]
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
";

#[test]
fn flags_are_found_however_they_are_kept() {
    let forms = [
        "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--max-pods=70 --node-ip=192.0.2.7\"\n",
        "\u{feff}; site\r\n[Service]\r\nEnvironment='KUBELET_EXTRA_ARGS=--max-pods=70 \\\r\n  --node-ip=192.0.2.7'\r\n",
        "Environment=KUBELET_POD_ARGS=--max-pods=70 \"KUBELET_NET_ARGS=--node-ip 192.0.2.7\"",
        "[Unit]\nAfter=a\n[Service]\nExecStart=/opt/kubelet \\\n# --max-pods=1 \\\n --max-pods=70 \\\n --node-ip \"192.0.2.7\"",
        "[Service]\nEnvironment=IP=192.0.2.7 MORE=--max-pods=70\nExecStart=/usr/bin/env kubelet --node-ip=${IP} $MORE",
        "[Service]\nExecStart=/bin/sh -c 'exec /usr/bin/kubelet --max-pods=70 --node-ip=192.0.2.7'",
        "--max-pods=70 --node-ip=192.0.2.7",
        "# pods\r\n--max-pods 70  # was 50\r\n\r\n\"--node-ip=192.0.2.7\"\r\n",
        "/usr/bin/kubelet \\\n  --max-pods=70\\\n  --node-ip=192.0.\\\n2.7\n",
        "root  812  1  2 09:14 ?  00:01:02 /usr/bin/kubelet --max-pods=70 --node-ip=192.0.2.7\n",
        "- --max-pods=70\n- --node-ip=192.0.2.7\n",
        "[\"--max-pods=70\", \"--node-ip\", \"192.0.2.7\"]",
    ];
    for form in forms {
        println!("{form}");
        import(&[], &[form]).gives("node_ip: 192.0.2.7, CONFIG: {maxPods: 70}");
    }
}

#[test]
fn a_variable_that_systemd_would_replace_is_named() {
    let site = "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--max-pods=70\"";
    import(&[], &[STOCK_DROP_IN, site]).gives("CONFIG: {maxPods: 70}").mentions("/etc/default/kubelet");
    import(&[], &["KUBELET_EXTRA_ARGS=--port=1", STOCK_DROP_IN, site])
        .gives("CONFIG: {port: 1}")
        .mentions("/3:2: One value of KUBELET_EXTRA_ARGS");
    let printed = format!("# a.conf\n{site}\n\n# b.conf\n{}", site.replace("max-pods", "port"));
    import(&[], &[&printed]).gives("CONFIG: {port: 70}").mentions("/1:3: One value of KUBELET_EXTRA_ARGS");
}

#[test]
fn the_command_decides_which_variables_count() {
    let unit = "[Service]\nExecStart=/usr/bin/kubelet --node-ip=${IP} --provider-id=${ID} --fail-swap-on $KUBELET_OPTS";
    import(&[], &[unit, "IP=192.0.2.7", "KUBELET_EXTRA_ARGS=--max-pods=70"])
        .gives("node_ip: 192.0.2.7, CONFIG: {failSwapOn: true}")
        .mentions("--provider-id is left out")
        .mentions("KUBELET_EXTRA_ARGS is left out, because ExecStart does not use it")
        .mentions("$KUBELET_OPTS, which no given file sets");
}

#[test]
fn a_specifier_is_no_value_but_a_percentage_is() {
    let unit =
        "[Service]\nExecStart=/bin/kubelet --hostname-override=%H --eviction-hard=nodefs.available<7%%";
    import(&[], &[unit])
        .gives("CONFIG: {evictionHard: {nodefs.available: 7%}}")
        .mentions("/1:2: --hostname-override");
}

#[test]
fn a_config_file_of_the_sites_own_is_named() {
    import(&[], &["--config /opt/node/kubelet.yml"])
        .gives("")
        .mentions("the settings in /opt/node/kubelet.yml");
}

#[test]
fn what_is_not_the_kubelets_refused() {
    import(&[], &["[Service]\nExecStart=/usr/bin/containerd --log-level=debug"])
        .refused()
        .mentions("neither starts the kubelet");
    import(&[], &["LANG=C"]).refused().mentions("unknown-format");
}

#[test]
fn a_unit_inside_yaml_is_not_taken_for_the_file() {
    let file = "kubelet_max_pods: 70\nunit: |\n  [Service]\n  KUBELET_EXTRA_ARGS=--max-pods=1\n";
    import(&[], &[file]).gives("CONFIG: {maxPods: 70}");
}
