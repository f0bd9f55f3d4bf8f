//! A folder that stands in for a node.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Response, request, run, yaml};

pub const CONFIG: &str = "/var/lib/kubelet/config.yaml";
pub const FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";
pub const RECORD: &str = "/var/lib/kubejoin/record.json";
pub const JOIN_FILE: &str = "/etc/kubernetes/config.yaml";
pub const DROP_IN: &str = "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf";
pub const KUBECONFIG: &str = "/etc/kubernetes/kubelet.conf";
pub const CLIENT_CERTIFICATE: &str = "/var/lib/kubelet/pki/client.pem";
pub const CERTIFICATE: &str = include_str!("../fixtures/node.crt");
pub const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
pub const CLUSTER_CONFIG: &str = "apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: systemd
clusterDNS:
- 10.96.0.10
kind: KubeletConfiguration
# The cluster's own.
maxPods: 200
syncFrequency: 0s
";
pub const KUBEADM_FLAGS: &str =
    "KUBELET_KUBEADM_ARGS=\"--container-runtime-endpoint=unix:///run/containerd/containerd.sock\"\n";

pub struct Node {
    folder: tempfile::TempDir,
    pub version: &'static str,
}

impl Node {
    pub fn bare(version: &'static str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), version }
    }

    /// One that joined without kubejoin.
    pub fn joined(version: &'static str) -> Self {
        let node = Self::bare(version);
        node.join(CLUSTER_CONFIG, KUBEADM_FLAGS);
        node
    }

    /// Writes what `kubeadm join` would.
    pub fn join(&self, config: &str, flags: &str) {
        self.write(KUBECONFIG, &format!("users:\n- user:\n    client-certificate: {CLIENT_CERTIFICATE}\n"));
        self.write(CLIENT_CERTIFICATE, CERTIFICATE);
        self.write(CONFIG, config);
        self.write(FLAGS, flags);
    }

    pub fn root(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(&path[1..])
    }

    pub fn write(&self, path: &str, text: &str) {
        self.write_bytes(path, text.as_bytes());
    }

    pub fn write_bytes(&self, path: &str, content: &[u8]) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn delete(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    pub fn config(&self) -> Value {
        yaml(&self.read(CONFIG))
    }

    /// Every file and folder, with each file's bytes.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        walk(self.folder.path()).into_iter().map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    /// Also asserts that a dry run foretells it, that a refusal writes nothing, and that a second run changes nothing.
    #[track_caller]
    pub fn apply(&self, options: &str) -> Response {
        let input = request(self.version, options).to_string();
        let apply = |more: &[&str]| {
            run(&[&["apply", "--root", self.root(), "-o", "json", "--diff"], more].concat(), &input)
                .response()
        };
        let before = self.tree();
        let foretold = apply(&["--dry-run"]);
        assert_eq!(self.tree(), before, "a dry run wrote");
        let response = apply(&[]);
        assert_eq!(*foretold, *response);
        let after = self.tree();
        if response["ok"] == true {
            assert_eq!(apply(&[]).accepted()["changed"], false);
        }
        assert_eq!(self.tree(), if response["ok"] == true { after } else { before });
        response
    }

    /// A third of the work of [`Self::apply`], for tests that make many runs.
    #[track_caller]
    pub fn apply_once(&self, options: &str) -> Response {
        self.change("apply", &request(self.version, options).to_string())
    }

    #[track_caller]
    pub fn rollback(&self) -> Response {
        self.change("rollback", "")
    }

    /// Also asserts that a refusal writes nothing.
    #[track_caller]
    fn change(&self, command: &str, input: &str) -> Response {
        let before = self.tree();
        let response = run(&[command, "--root", self.root(), "-o", "json", "--diff"], input).response();
        assert!(response["ok"] == true || self.tree() == before, "a refusal wrote");
        response
    }

    /// Runs the Ansible module with `options` as its arguments, beside `root`.
    #[track_caller]
    pub fn module(&self, options: &str) -> Response {
        let mut arguments = yaml(&format!("{{{options}}}"));
        arguments["root"] = self.root().into();
        run(&[], json!({"ANSIBLE_MODULE_ARGS": arguments}).to_string()).response()
    }
}

/// Every file and folder below `folder`.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [walk(&path), vec![path]].concat()).collect()
}
