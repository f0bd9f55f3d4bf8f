//! `--output hiera` and `--output ansible`.

use super::import;
use crate::support::{render, request, yaml};

const JOIN: &str = include_str!("../../../examples/import/kubeadm/join.yaml");

#[test]
fn hiera_keys_are_the_parameters_of_the_class() {
    let class = include_str!("../../../puppet_function/manifests/worker.pp");
    let [plain, data] =
        ["text", "hiera"].map(|output| import(&["--with-token", "-o", output], &[JOIN]).stdout);
    let (plain, data) = (yaml(&plain), yaml(&data));
    assert_eq!(data.as_object().unwrap().len(), plain.as_object().unwrap().len());
    for (name, value) in plain.as_object().unwrap() {
        assert_eq!(&data[format!("kubejoin::worker::{name}")], value);
        assert!(class.contains(&format!(" ${name} = ")), "{name}");
    }
}

#[test]
fn the_request_is_the_roles_variable() {
    let [plain, variables] = ["text", "ansible"].map(|output| yaml(&import(&["-o", output], &[JOIN]).stdout));
    assert_eq!(variables, serde_json::json!({"worker_config": plain}));
}

#[test]
fn text_is_not_interpolated() {
    let asked = request(
        "1.34",
        r#"CONFIG: {staticPodURLHeader: {a: ['%{b} "{{ c }}"', d]}, staticPodURL: 'https://a.example/{#'}"#,
    );
    let rendered = render(&asked).accepted().to_string();
    let [data, variables] =
        ["hiera", "ansible"].map(|output| import(&["--with-token", "-o", output], &[&rendered]).stdout);
    assert!(data.contains(r#"- "%{literal('%')}{b} \"{{ c }}\"""#), "{data}");
    for line in
        [r#"- !unsafe "%{b} \"{{ c }}\"""#, r#"- "d""#, r#"staticPodURL: !unsafe "https://a.example/{#""#]
    {
        assert!(variables.contains(line), "{variables}");
    }
}
