//! The labels that a node may not give itself.

use super::{Presence, Release, Vocabulary};

pub fn needs_administrator(key: &str, release: Release) -> bool {
    is_restricted(key) && !matches!(Vocabulary::KubeletLabels.presence(key, release), Presence::Present(_))
}

fn is_restricted(key: &str) -> bool {
    let Some((prefix, _)) = key.split_once('/') else { return false };
    let is_under = |domain: &str| {
        prefix.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
    };
    (is_under("kubernetes.io") || is_under("k8s.io"))
        && !is_under("kubelet.kubernetes.io")
        && !is_under("node.kubernetes.io")
}
