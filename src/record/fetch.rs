//! What an upgrade or a refresh did to the kubelet's config, kept until the kubelet has survived it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::claims;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    /// The config's fields beforehand, without kubejoin's. Null if it could not be read.
    pub before: Json,
    /// Each config that kubeadm may have written since.
    pub fetched: Vec<Json>,
    /// What the last fetch was foreseen to write.
    pub expected: Option<Json>,
    /// The record's `kubeadm_version` beforehand.
    pub kubeadm_version: Option<String>,
}

impl Fetch {
    /// Takes back field by field what the fetch changed, so that a later hand edit stays.
    pub fn undo(&self, config: &mut Json) {
        for fetched in &self.fetched {
            for (path, value) in claims::leaves(fetched) {
                if claims::holds(config, &path, value) {
                    claims::set(config, &path, claims::get(&self.before, &path));
                }
            }
            for (path, value) in claims::leaves(&self.before) {
                if claims::get(fetched, &path).is_none() && claims::get(config, &path).is_none() {
                    claims::set(config, &path, Some(value));
                }
            }
        }
    }
}

#[test]
fn a_fetch_is_undone_and_a_later_edit_stays() {
    use serde_json::json;
    let fetch = Fetch {
        before: json!({"changed": 1, "dropped": {"a": 1}, "edited": 1}),
        fetched: vec![json!({"changed": 2, "added": 2, "edited": 2})],
        expected: None,
        kubeadm_version: None,
    };
    let mut config = json!({"changed": 2, "added": 2, "edited": 3, "theirs": 3});
    fetch.undo(&mut config);
    assert_eq!(config, json!({"changed": 1, "dropped": {"a": 1}, "edited": 3, "theirs": 3}));
}
