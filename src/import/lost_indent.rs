//! Finds a map's key that stands among the fields of a config, where the kubelet ignores it.

use crate::catalog::{FIELDS, Field, GATES, Vocabulary, field, rows};
use crate::document::Value;
use crate::finding::{Code, Report, listed};

pub fn check(config: &Value, path: &str, report: &mut Report) {
    let strays = config.entries().into_iter().flatten().filter(|(key, _)| rows(FIELDS, key).is_empty());
    for (key, input) in strays {
        let mut maps: Vec<&str> =
            Field::below("").filter(|map| holds(map, key)).map(|map| map.path).collect();
        maps.dedup();
        let is_given = |map: &&str| config.entries().is_some_and(|entries| entries.contains_key(*map));
        if maps.iter().any(is_given) {
            maps.retain(is_given);
        }
        if !maps.is_empty() {
            let maps = listed(maps, "or");
            let message =
                format!("{key} is not a top-level field, but a key of {maps}. Here the kubelet ignores it.");
            let help = format!("Indent it under {maps}, or remove it.");
            report.error(Code::UnknownField, &input.at(format!("{path}.{key}")), message, help);
        }
    }
}

fn holds(map: &Field, key: &str) -> bool {
    let is_term = |words: Vocabulary| words.terms().any(|term| term.name == key);
    map.kind.entry().is_some() && Vocabulary::of(map.path).is_some_and(is_term)
        || map.path == field::FEATURE_GATES && !rows(GATES, key).is_empty()
        || !key.contains('.') && !rows(FIELDS, &format!("{}.{key}", map.path)).is_empty()
}
