//! Users' own templates.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{PROGRAM, Response, Run, render, request};

/// The code that only `without_a_sandbox` can bring about.
pub const NOT_ISOLATED: &str = "template-not-isolated";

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

/// Renders with a binary that is deleted once it runs, so that it cannot start itself again.
fn without_a_sandbox(options: &str) -> Response {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("kubejoin");
    std::fs::hard_link(PROGRAM, &program).unwrap();
    let mut child = Command::new(&program)
        .arg("render")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    folder.close().unwrap();
    let mut request = request("1.34", options);
    request["template"] = HEAD.into();
    child.stdin.take().unwrap().write_all(request.to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }.response()
}

#[test]
fn a_template_runs_without_its_sandbox_only_if_that_is_allowed() {
    without_a_sandbox("").assert_finding(&format!("error {NOT_ISOLATED}"), "No such file");
    let allowed = without_a_sandbox(&format!("allow: {NOT_ISOLATED}")).accepted();
    allowed.assert_finding(&format!("warning {NOT_ISOLATED}"), "No such file");
    assert_eq!(allowed["files"], with_template("", HEAD)["files"]);
}

#[test]
fn the_library_runs_a_template_with_no_finding() {
    let mut request = request("1.34", "");
    request["template"] = HEAD.into();
    let response = Response(serde_json::from_str(&kubejoin::render(request.to_string().as_bytes())).unwrap());
    assert_eq!(response.findings().count(), 0);
    assert_eq!(response["files"], render(&request)["files"]);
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
fn it_may_not_lose_an_option() {
    let trusting = HEAD.replace("caCertHashes: {{ discovery_token_hash }}", "unsafeSkipCAVerification: true");
    with_template("allow: no-effect", &trusting).assert_finding("error invalid-template", "CA hash");
    with_template("node_name: a", HEAD).assert_finding("error no-effect", "nodeRegistration.name");
    with_template("node_name: a, allow: 'no-effect:nodeRegistration.name'", HEAD).accepted();
}

#[test]
fn its_memory_and_output_are_limited() {
    let doubling = "{% set ns = namespace(a='x' * 9999) %}{% for i in range(40) %}{% set ns.a = ns.a ~ ns.a %}{% endfor %}";
    for template in [doubling, "{% for i in range(9999) %}{{ 'x' * 9999 }}{% endfor %}"] {
        with_template("", template).assert_finding("error limit-exceeded", "template");
    }
}
