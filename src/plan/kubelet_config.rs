//! Merges patched fields into the kubelet's config on a joined node, as kubeadm did during the join.

use serde_json::Value as Json;

use crate::record::{Claim, Owned, Replaced, claims};
use crate::resolve::{KubeletConfig, Worker};
use crate::settings::Settings;

/// The file's new text, and the claims on it. `None` if the file cannot be read, and so stays.
pub fn plan(file: &KubeletConfig, worker: &Worker, owned: &Owned) -> Option<(String, Vec<Claim>)> {
    let (wanted, held) = (Settings::nested(worker.patched()), claims::by_path(&file.held));
    let (mut config, mut claims) = (file.others.clone(), file.covered.clone());
    for (path, value) in claims::leaves(&wanted) {
        let (found, earlier) = (claims::get(&file.others, &path), held.get(&path));
        // An empty map merges into one that is there.
        if value.is_object() && found.is_some_and(Json::is_object) && earlier.is_none() {
            continue;
        }
        if !claims::holds(&config, &path, value) {
            claims::set(&mut config, &path, Some(value));
        }
        let is_clusters = |cluster: &Json| match found {
            Some(found) => claims::holds(cluster, &path, found),
            None => claims::get(cluster, &path).is_none(),
        };
        let (replaced, was_clusters) = match earlier {
            Some(claim) => (claim.replaced.clone(), claim.was_clusters),
            None if owned.unrestored.contains(&path) => (Replaced::Unknown, None),
            None => (Replaced::of(found), file.cluster.as_ref().map(is_clusters)),
        };
        claims.push(Claim { was_clusters, ..Claim::new(path, value, replaced) });
    }
    Some((file.with_fields(&config)?, claims))
}
