//! A folder that stands in for a node.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Response, request, run, yaml};

pub const CONFIG: &str = "/var/lib/kubelet/config.yaml";
pub const FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";
pub const RECORD: &str = "/var/lib/kubejoin/record.json";
pub const JOIN_FILE: &str = "/etc/kubernetes/config.yaml";
pub const DROP_IN: &str = "/etc/kubernetes/kubelet.conf.d/50-kubejoin.conf";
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
        self.write(
            "/etc/kubernetes/kubelet.conf",
            "users:\n- user:\n    client-certificate: /var/lib/kubelet/pki/client.pem\n",
        );
        self.write("/var/lib/kubelet/pki/client.pem", include_str!("../fixtures/node.crt"));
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
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn config(&self) -> Value {
        yaml(&self.read(CONFIG))
    }

    /// Every file and folder, with each file's bytes.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
            entries.flat_map(|path| [walk(&path), vec![path]].concat()).collect()
        }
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

    #[track_caller]
    pub fn rollback(&self) -> Response {
        run(&["rollback", "--root", self.root(), "-o", "json"], "").response()
    }
}
