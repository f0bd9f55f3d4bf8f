//! A secret in a kubelet setting is kept like the token.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::node::{CLUSTER_CONFIG, CONFIG, DROP_IN, FLAGS, HEADER, JOIN_FILE, KUBEADM_FLAGS, Node};
use crate::support::{Response, request, run};

const PATCH: &str = "/etc/kubernetes/patches/kubeletconfiguration-kubejoin+merge.yaml";
/// Each has the secret `SECRET`.
const SETTINGS: [&str; 5] = [
    "kubelet_extra_config: {staticPodURLHeader: {Authorization: [SECRET]}}",
    "kubelet_extra_config: {staticPodURL: 'https://me:SECRET@a.example/pods'}",
    "kubelet_extra_config: {staticPodURL: 'https://a.example/pods?token=SECRET'}",
    "kubelet_extra_arguments: {manifest-url-header: 'Authorization:SECRET'}",
    "kubelet_extra_arguments: {manifest-url: 'https://me:SECRET@a.example/pods'}",
];

fn mode(node: &Node, path: &str) -> u32 {
    fs::metadata(node.path(path)).unwrap().permissions().mode() & 0o777
}

#[track_caller]
fn shows_none(response: &Response) {
    assert!(!response.to_string().contains("hunter"), "{:#}", **response);
}

#[test]
fn its_files_are_private_and_no_response_shows_it() {
    let routes: [(&str, &[&str]); 3] = [
        ("kubelet_config_route: drop_in", &[DROP_IN]),
        ("kubelet_config_route: patch", &[PATCH, CONFIG]),
        ("kubelet_config_route: flags, allow: [misplaced-token]", &[FLAGS]),
    ];
    for setting in SETTINGS {
        for (route, files) in routes {
            let node = Node::joined("1.34.3");
            let holds = |secret: &str| {
                for path in files {
                    assert_eq!(
                        (node.read(path).contains(secret), mode(&node, path)),
                        (true, 0o600),
                        "{path}"
                    );
                }
                assert_eq!(node.read(FLAGS).contains(secret), files == [FLAGS], "{setting}");
            };
            for secret in ["hunter1", "hunter2"] {
                shows_none(
                    &node.apply_once(&format!("{route}, {}", setting.replace("SECRET", secret))).accepted(),
                );
                holds(secret);
            }
            shows_none(&node.apply_once("").accepted());
            shows_none(&node.rollback().accepted());
            holds("hunter2");
        }
    }
}

#[test]
fn kubeadm_finds_its_files_private_and_one_that_was_opened_is_closed() {
    for (route, path) in [("patch", CONFIG), ("flags", FLAGS)] {
        let setting = SETTINGS[0].replace("SECRET", "hunter2");
        let options = format!("kubelet_config_route: {route}, allow: [misplaced-token], {setting}");
        let node = Node::bare("1.34.3");
        shows_none(&node.apply(&options).accepted());
        assert_eq!((mode(&node, path), mode(&node, JOIN_FILE)), (0o600, 0o600));

        let node = Node::joined("1.34.3");
        node.apply(&options).accepted();
        fs::set_permissions(node.path(path), fs::Permissions::from_mode(0o644)).unwrap();
        node.apply(&options).accepted();
        assert_eq!(mode(&node, path), 0o600);
    }
}

#[test]
fn it_is_refused_on_a_command_line() {
    for setting in SETTINGS.map(|setting| setting.replace("SECRET", "hunter2")) {
        let response = Node::joined("1.24.3").apply_once(&setting);
        response.assert_finding("error misplaced-token", "command line");
        shows_none(&response);
    }
    let node = Node::bare("1.34.3");
    node.join(
        CLUSTER_CONFIG,
        &KUBEADM_FLAGS.replace("=\"", "=\"--manifest-url=https://me:hunter1@a.example "),
    );
    let response = node.apply_once(&SETTINGS[1].replace("SECRET", "hunter2"));
    response.assert_finding("error misplaced-token", "Remove --manifest-url");
    shows_none(&response);
}

#[test]
fn render_marks_its_file_as_sensitive() {
    let input = request("1.34.3", &SETTINGS[0].replace("SECRET", "hunter2")).to_string();
    let response = run(&["render", "-o", "json"], input).response();
    let file = response["files"].as_array().unwrap().iter().find(|file| file["path"] == DROP_IN).unwrap();
    assert_eq!((&file["mode"], &file["sensitive"]), (&"0600".into(), &true.into()));
}

#[test]
fn no_finding_quotes_it() {
    let node = Node::joined("1.34.3");
    let theirs =
        format!("{HEADER}staticPodURLHeader: {{a: [hunter1]}}\nstaticPodURL: http://me:hunter1@a.example\n");
    node.write("/etc/kubernetes/kubelet.conf.d/90-theirs.conf", &theirs);
    for options in [
        "kubelet_extra_config: {staticPodURLHeader: {a: [hunter2]}, staticPodURL: 'http://me:hunter2@a.example'}",
        "kubelet_extra_config: {staticPodURLHeader: {a: [hunter2]}}, kubelet_extra_arguments: {manifest-url-header: 'a:hunter3'}",
        "kubelet_extra_config: {staticPodURLHeader: 'Bearer hunter2'}",
        "kubelet_extra_arguments: {manifest-url-header: hunter2}",
        "kubelet_extra_arguments: ['--manifest-url-header=a:Bearer hunter2'], kubelet_config_route: flags",
    ] {
        let response = node.apply_once(options);
        assert_eq!(response["ok"], false, "{options}");
        shows_none(&response);
    }
}

#[test]
fn so_are_the_passwords_of_a_registry_and_a_proxy() {
    // The last has its password in a header of hosts.toml.
    for (runtime, version) in [("containerd", "1.7.24"), ("crio", "1.7.24"), ("containerd", "2.4.0")] {
        let node = Node::bare("1.34.3");
        let package = format!("Package: containerd\nStatus: install ok installed\nVersion: {version}\n");
        node.write("/var/lib/dpkg/status", &package);
        node.write("/etc/containerd/config.toml", "version = 2\n");
        node.write("/etc/crio/crio.conf", "");
        let base = format!("container_runtime: {runtime}, configure_runtime: true");
        // In base64, `me:hunter` begins so.
        let has_password = |text: &str| text.contains("hunter") || text.contains("bWU6aHVudGVy");
        let mut responses = Vec::new();
        for password in ["hunter1", "hunter2"] {
            let options = format!(
                "{base}, registry_auth: {{a.example: {{username: me, password: {password}}}}}, \
                 runtime_proxy: {{https: 'http://me:{password}@proxy.example'}}"
            );
            responses.push(node.apply(&options).accepted());
            responses.push(run(&["render"], request("1.34", &options).to_string()).response());
            responses.push(run(&["status", "--root", node.root(), "-o", "json"], "").response());
            let mut holders = node.tree();
            holders
                .retain(|_, bytes| has_password(&String::from_utf8_lossy(bytes.as_deref().unwrap_or(&[]))));
            assert_eq!(holders.len(), 3, "the runtime's two and the record: {:?}", holders.keys());
            for path in holders.keys() {
                assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
            }
        }
        responses.push(node.apply(&base).accepted());
        for response in responses {
            assert!(!has_password(&response.to_string()), "{:#}", *response);
        }
    }
}
