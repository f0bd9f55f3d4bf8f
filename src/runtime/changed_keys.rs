//! What a diff shows of a runtime's file. It can hold passwords, even on the line that changes.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, Key};

use super::containerd::long_name;
use crate::systemd::Argument;

/// The flags that kubejoin sets in a unit.
const FLAGS: [&str; 5] =
    ["exec-opt", "pod-infra-container-image", "cgroup-manager", "conmon-cgroup", "pause-image"];

/// A `key = value` line for each value that only one side has.
pub fn changed_keys(before: &str, after: &str) -> [String; 2] {
    let [old, new] = [before, after].map(values);
    [old.difference(&new), new.difference(&old)].map(|lines| lines.map(|line| format!("{line}\n")).collect())
}

fn values(text: &str) -> BTreeSet<String> {
    if let Ok(Json::Object(entries)) = serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        return entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    }
    if let Ok(document) = text.parse::<DocumentMut>() {
        return toml_values("", document.as_item()).into_iter().collect();
    }
    let flags = text.lines().flat_map(Argument::split).filter(|flag| FLAGS.contains(&flag.name.as_str()));
    flags.map(|flag| format!("--{} = {}", flag.name, flag.value)).collect()
}

fn toml_values(path: &str, item: &Item) -> Vec<String> {
    if let Some(table) = item.as_table_like() {
        // Renaming a plugin of containerd changes none of its values, so they must not show.
        let name = |key: &str| if path == ".plugins" { long_name(key) } else { key.to_owned() };
        let below = |(key, item)| toml_values(&format!("{path}.{}", Key::new(name(key))), item);
        return table.iter().flat_map(below).collect();
    }
    let value = item.as_value().map(|value| value.clone().decorated("", ""));
    value.into_iter().map(|value| format!("{} = {value}", &path[1..])).collect()
}
