//! What a diff shows of a runtime's file. It can hold passwords, even on the line that changes.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};
use toml_edit::{DocumentMut, Item, Key};

use super::containerd::long_name;
use super::descriptor::of_unit;
use crate::document::decode;
use crate::systemd::Argument;
use crate::types::Secrets;

/// The flags that kubejoin sets in a unit.
const FLAGS: [&str; 5] =
    ["exec-opt", "pod-infra-container-image", "cgroup-manager", "conmon-cgroup", "pause-image"];

/// A `key = value` line for each value that only one side has, in a unit or a config file of `service`.
pub fn changed_keys(service: Option<&str>, is_unit: bool, before: &str, after: &str) -> [String; 2] {
    let values = match service.and_then(of_unit) {
        Some(descriptor) if !is_unit => descriptor.config_values,
        _ => unit_values,
    };
    let only_in =
        |one, other, age| values(one).difference(&values(other)).map(|line| shown(line, age)).collect();
    [only_in(before, after, "old"), only_in(after, before, "new")]
}

/// `age` keeps a changed password from looking the same on both sides.
fn shown(line: &str, age: &str) -> String {
    const SECRET_KEYS: [&str; 3] = [".password", ".auth", ".identitytoken"];
    match line.split_once(" = ") {
        Some((key, _)) if SECRET_KEYS.iter().any(|secret| key.ends_with(secret)) => {
            format!("{key} = {} ({age})\n", Secrets::HIDDEN)
        }
        _ => format!("{line}\n"),
    }
}

fn unit_values(text: &str) -> BTreeSet<String> {
    let flags = text.lines().flat_map(Argument::split).filter(|flag| FLAGS.contains(&flag.name.as_str()));
    flags.map(|flag| format!("--{} = {}", flag.name, flag.value)).collect()
}

pub fn json_values(text: &str) -> BTreeSet<String> {
    let entries: Map<String, Json> = serde_json::from_str(&decode(text.as_bytes())).unwrap_or_default();
    entries.iter().map(|(key, value)| format!("{key} = {value}")).collect()
}

pub fn toml_values(text: &str) -> BTreeSet<String> {
    let document = text.parse::<DocumentMut>().unwrap_or_default();
    values_below("", document.as_item()).into_iter().collect()
}

fn values_below(path: &str, item: &Item) -> Vec<String> {
    if let Some(table) = item.as_table_like() {
        // Renaming a plugin of containerd changes none of its values, so they must not show.
        let name = |key: &str| if path == ".plugins" { long_name(key) } else { key.to_owned() };
        let below = |(key, item)| values_below(&format!("{path}.{}", Key::new(name(key))), item);
        return table.iter().flat_map(below).collect();
    }
    let value = item.as_value().map(|value| value.clone().decorated("", ""));
    value.into_iter().map(|value| format!("{} = {value}", &path[1..])).collect()
}
