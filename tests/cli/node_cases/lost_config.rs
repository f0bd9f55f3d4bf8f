//! A joined node that has lost its config.yaml.

use super::MAX_PODS;
use super::case::{Case, bare, joined};

const CONFIG: &str = "/var/lib/kubelet/config.yaml";
const WORDS: &[&str] = &[CONFIG, "converge --refresh"];

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        joined("a joined node has lost config.yaml").delete(CONFIG).apply(MAX_PODS).finds("warning unreadable-node-file", WORDS)
            .status().finds("error drift", WORDS),
        joined("an empty config.yaml").file(CONFIG, "\n").apply(MAX_PODS).finds("warning unreadable-node-file", WORDS),
        joined("lost, with no request on record").delete(CONFIG).status().finds("error drift", WORDS),
        joined("lost, where the request has to go into it").install("1.28.4").delete(CONFIG).apply(MAX_PODS).finds("error unreadable-node-file", WORDS),
        bare("before the join there is none").apply(MAX_PODS).quiet().never_says(CONFIG),
    ]
}
