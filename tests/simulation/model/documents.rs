//! The formats of a node's files: YAML, merge patches and environment files.

use serde_json::{Value as Json, json};

pub fn parse_yaml(text: &str) -> Result<Json, String> {
    serde_yaml::from_str(text).map_err(|error| error.to_string())
}

pub fn to_yaml(document: &Json) -> String {
    serde_yaml::to_string(document).unwrap()
}

/// A JSON merge patch: maps merge, `null` removes a key, and all else replaces.
pub fn merge(target: &mut Json, patch: &Json) {
    let Some(entries) = patch.as_object() else {
        *target = patch.clone();
        return;
    };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in entries {
        if value.is_null() {
            target.as_object_mut().unwrap().remove(key);
        } else {
            merge(&mut target[key], value);
        }
    }
}

/// The words that systemd makes of a variable in an environment file.
pub fn words_of_variable(file: &str, variable: &str) -> Vec<String> {
    let value = file.lines().rev().find_map(|line| line.strip_prefix(variable)?.strip_prefix('='));
    value.unwrap_or_default().trim().trim_matches('"').split_whitespace().map(str::to_owned).collect()
}

/// The last value of a flag, given as `--name=value` or as `--name value`.
pub fn flag<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    let mut found = None;
    for (index, word) in words.iter().enumerate() {
        match word.strip_prefix(name) {
            Some("") => found = words.get(index + 1).map(String::as_str),
            Some(rest) if rest.starts_with('=') => found = Some(&rest[1..]),
            _ => {}
        }
    }
    found
}
