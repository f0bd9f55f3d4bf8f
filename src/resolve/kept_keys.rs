//! A map flag replaces the whole map of the kubelet's config. So it also carries the keys that the
//! request does not name, and the kubelet ends up as it would with a drop-in.

use serde_json::{Map, Value as Json};

use super::Worker;
use crate::catalog::field;

impl Worker {
    pub(super) fn with_kept_keys(mut self) -> Self {
        let names: Vec<String> = self.settings.keys().cloned().collect();
        // The headers may be secret, and anyone on the node can read a command line.
        for name in names.iter().filter(|name| *name != field::STATIC_POD_URL_HEADER) {
            let kept = self.keys_that_flag_replaces(name);
            if let Some(setting) = self.settings.get_mut(name) {
                setting.kept = kept;
            }
        }
        self
    }

    /// Whether the request gives some keys of this map, in a flag that takes the place of the config's map.
    pub fn replaces_map(&self, name: &str) -> bool {
        let Some(setting) = self.settings.get(name) else { return false };
        // Gates are merged by the kubelet, and someone else's flag has replaced the map already.
        setting.as_flag
            && setting.entries().next().is_some()
            && !name.starts_with("--")
            && name != field::FEATURE_GATES
            && !self.base.flags.contains_key(name)
    }

    /// The entries that the kubelet would have without the request, and that the request does not name.
    pub fn keys_that_flag_replaces(&self, name: &str) -> Map<String, Json> {
        if !self.replaces_map(name) {
            return Map::new();
        }
        let effective = self.effective();
        let mut entries = entries_of(self.map_without_request(name));
        if name == field::EVICTION_HARD && effective.merges_eviction_defaults() {
            for (signal, threshold) in entries_of(effective.default(name)) {
                entries.entry(signal).or_insert(threshold);
            }
        }
        entries.retain(|key, _| self.settings[name].value.get(key).is_none());
        entries
    }

    fn map_without_request(&self, name: &str) -> Json {
        let effective = self.effective().without_request();
        let found = effective.get(name);
        let Some(config) = self.node.as_ref().and_then(|node| Some(&node.shared.as_ref()?.config)) else {
            return found;
        };
        // The join may have patched keys into config.yaml. A map of only those was not there before.
        let is_patched_in = |key: &String| config.covered.iter().any(|claim| claim.path == [name, key]);
        let is_only_patch =
            found.as_object().is_some_and(|map| !map.is_empty() && map.keys().all(is_patched_in));
        let is_clusters = config.cluster.as_ref().is_some_and(|cluster| !cluster[name].is_null());
        if is_only_patch && !is_clusters { effective.default(name) } else { found }
    }
}

fn entries_of(map: Json) -> Map<String, Json> {
    match map {
        Json::Object(entries) => entries,
        _ => Map::new(),
    }
}
