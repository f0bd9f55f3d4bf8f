//! Users' own templates.

use crate::support::{Response, render, request};

const HEAD: &str = "apiVersion: {{ api_version }}
kind: JoinConfiguration
discovery:
  bootstrapToken: {apiServerEndpoint: {{ controller_address }}, token: {{ token }}, caCertHashes: {{ discovery_token_hash }}}
";

fn with_template(options: &str, template: &str) -> Response {
    let mut request = request("1.34", options);
    request["template"] = template.into();
    render(&request)
}

#[test]
fn a_template_adds_a_field_and_every_value_is_quoted() {
    let template =
        format!("{HEAD}nodeRegistration:\n  imagePullSerial: false\n  name: {{{{ node_name }}}}\n");
    let response = with_template("node_name: 'yes'", &template).accepted();
    assert_eq!(response.codes("warning"), [""; 0]);
    assert!(
        response["files"][0]["content"]
            .as_str()
            .unwrap()
            .ends_with("imagePullSerial: false\n  name: \"yes\"\n")
    );
}

#[test]
fn the_built_in_template_passes_as_a_users() {
    let options = "node_extra_taints: 'a:NoSchedule', CONFIG: {healthzPort: 9}, timeouts: {discovery: 1m}, skip_phases_join: preflight";
    let response =
        with_template(options, include_str!("../../src/render/templates/v1beta4.yaml.j2")).accepted();
    assert_eq!(
        response.file("join_configuration"),
        render(&request("1.34", options)).file("join_configuration")
    );
}

#[test]
fn its_output_is_checked() {
    let cases = [
        ("", "clusterName: a", "clusterName"),
        ("", "controlPlane: {}", "control-plane"),
        ("", "nodeRegistration: {kubeletExtraArgs: {a: b}}", "list of maps"),
        ("", "nodeRegistration: {kubeletExtraArgs: [{name: v, value: 2}]}", "quotes"),
        ("", "---\nkind: KubeletConfiguration", "kubelet_extra_config"),
        ("", "caCertPath: \"{{ token }}\"", "quoted for you"),
        ("", "{% if %}", "line 5"),
        ("CONFIG: {maxPods: 5}", "", "config-dir"),
    ];
    for (options, rest, words) in cases {
        with_template(options, &format!("{HEAD}{rest}")).assert_finding("error invalid-template", words);
    }
    with_template("", "apiVersion: {{ api_version }}\nkind: JoinConfiguration")
        .assert_finding("error invalid-template", "discovery method");
}

#[test]
fn its_memory_and_output_are_limited() {
    let doubling = "{% set ns = namespace(a='x' * 9999) %}{% for i in range(40) %}{% set ns.a = ns.a ~ ns.a %}{% endfor %}";
    for template in [doubling, "{% for i in range(9999) %}{{ 'x' * 9999 }}{% endfor %}"] {
        with_template("", template).assert_finding("error limit-exceeded", "template");
    }
}
