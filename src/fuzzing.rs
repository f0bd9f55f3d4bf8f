//! Entry points for the targets in tests/fuzz, which only a fuzzing build has.

use std::fs;

use crate::commands::{self, Options};
use crate::document::{Document, write_yaml};
use crate::files::paths::{CONFIG_FILE, FLAGS_FILE, KUBECONFIG};
use crate::finding::Report;
use crate::request::Layers;

/// Whatever is imported must print as YAML that reads back the same.
pub fn import(bytes: &[u8]) {
    let options = crate::import::Options { with_token: true, ..Default::default() };
    let request = crate::import::request(&[Document { name: None, bytes }], &options, &mut Report::default());
    let printed = write_yaml::block(&request, 0);
    match (Document { name: None, bytes: printed.as_bytes() }).parse() {
        Ok(read) => assert!(crate::document::same_value(&read.to_json(), &request), "{printed}"),
        // Quoting and nesting can take input that was just inside a limit past it.
        Err(unreadable) => {
            assert_eq!(unreadable.finding(None).code, crate::finding::Code::LimitExceeded, "{printed}")
        }
    }
    crate::render(printed.as_bytes());
}

/// The parts between NUL bytes are a joined node's files. Once `apply` accepts them, a second run changes nothing.
pub fn node_files(bytes: &[u8]) {
    const FILES: [&str; 7] = [
        FLAGS_FILE,
        CONFIG_FILE,
        "/etc/containerd/config.toml",
        "/etc/systemd/system/kubelet.service",
        "/etc/docker/daemon.json",
        "/etc/systemd/system/cri-docker.service",
        "/etc/crio/crio.conf",
    ];
    const REQUEST: &[u8] = b"{kubernetes_version: '1.29', node_labels: {a: b}, feature_gates: AllBeta=true, allow: needs-drain,
        kubelet_extra_config: {maxPods: 57, kubeReserved: {cpu: 1}}, configure_runtime: true, pause_image: pause}";
    let root = tempfile::tempdir().unwrap();
    let joined: (_, &[u8]) = (KUBECONFIG, b"users: [{user: {client-certificate-data: eA==}}]");
    let parts = FILES.into_iter().zip(bytes.split(|byte| *byte == 0)).filter(|(_, part)| !part.is_empty());
    for (path, content) in parts.chain([joined]) {
        let path = root.path().join(&path[1..]);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }
    let apply = || {
        let mut report = Report::default();
        let layers = Layers::read(&[Document { name: None, bytes: REQUEST }], &mut report);
        commands::apply(
            layers,
            Options { root: Some(root.path()), diff: true, ..Options::default() },
            &mut crate::execute::Silent,
            report,
        )
    };
    if apply().ok {
        let again = apply();
        assert!(
            again.ok && !again.node.as_ref().unwrap().changed,
            "{}",
            serde_json::to_string(&again).unwrap()
        );
    }
}
