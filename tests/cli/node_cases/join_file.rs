//! A file that is already where the join file goes.

use super::case::{Case, bare, joined};
use crate::node::JOIN_FILE;

const INIT: &str = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n";
const JOIN: &str = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\n";

fn foreign(name: &str, content: impl AsRef<[u8]>) -> Case {
    bare(name).file(JOIN_FILE, content).apply("").finds("error foreign-file", &[JOIN_FILE])
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        foreign("an InitConfiguration", INIT),
        foreign("a kubeconfig", "apiVersion: v1\nkind: Config\nusers: []\n"),
        foreign("a control plane's JoinConfiguration", format!("{JOIN}controlPlane:\n  localAPIEndpoint: {{bindPort: 6443}}\n")),
        foreign("a JoinConfiguration beside an InitConfiguration", format!("{JOIN}---\n{INIT}")),
        foreign("plain text", "Do not delete.\n"),
        foreign("bytes that are not text", b"\xff\x00\x00\x9c"),
        bare("a file at the path that the request names").file("/etc/site.yaml", INIT)
            .apply("config_file: /etc/site.yaml").finds("error foreign-file", &["/etc/site.yaml"]),
        bare("the request names another path").file(JOIN_FILE, INIT).apply("config_file: /etc/join.yaml").has_original_bytes(JOIN_FILE),
        bare("another tool's join file is replaced").file(JOIN_FILE, JOIN).apply("").has(JOIN_FILE, "v1beta4"),
        joined("a joined node needs no join file").file(JOIN_FILE, INIT).apply("").responds("join_file_spent: false").has_original_bytes(JOIN_FILE),
    ]
}
