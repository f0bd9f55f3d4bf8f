//! The ways in which people write gates, labels and flags, each turned into a map.

use std::collections::btree_map::Entry;

use crate::document::{Content, Map, Value};
use crate::finding::{Code, Report};

/// A map, `a=1,b=2`, or a list of either.
pub fn pairs(input: &Value, option: &str, report: &mut Report) -> Value {
    let mut found = Vec::new();
    for item in input.items() {
        if let Some(entries) = item.entries() {
            found.extend(entries.iter().map(|(key, value)| (key.trim(), value.clone())));
            continue;
        }
        let parts =
            item.text().unwrap_or("?").split([',', '\n']).map(str::trim).filter(|part| !part.is_empty());
        for part in parts {
            match part.split_once('=').or_else(|| part.split_once(": ")) {
                Some((key, value)) => found.push((key.trim(), item.with_text(value.trim()))),
                None => {
                    let message = format!("{} is not made of key=value pairs.", item.describe());
                    report.error(
                        Code::InvalidOption,
                        &item.at(option),
                        message,
                        "Write key=value, or give a map.",
                    );
                }
            }
        }
    }
    let mut entries = Map::new();
    for (key, value) in found {
        match entries.get(key) {
            Some(first) if first.word() != value.word() => {
                let message = format!(
                    "{option} gives {key} twice: as {} and as {}.",
                    first.describe(),
                    value.describe()
                );
                report.error(
                    Code::Conflict,
                    &value.at(format!("{option}.{key}")),
                    message,
                    "Keep one of them.",
                );
            }
            _ => drop(entries.insert(key.to_owned(), value)),
        }
    }
    input.with(Content::Map(entries))
}

/// A map from flag name to value. A repeated flag has a list of values, and one with no value an empty list.
pub fn flags(input: &Value, option: &str, report: &mut Report) -> Value {
    let mut flags = Map::new();
    let is_list = input.entries().is_none();
    for item in input.items() {
        match (&item.content, item.get("name").and_then(Value::word).filter(|_| is_list)) {
            (Content::Map(entries), Some(name))
                if entries.keys().all(|key| key == "name" || key == "value") =>
            {
                add(
                    &mut flags,
                    name,
                    entries.get("value").cloned().unwrap_or(item.with(Content::List(Vec::new()))),
                );
            }
            (Content::Map(entries), _) => {
                entries.iter().for_each(|(name, value)| add(&mut flags, name, value.clone()))
            }
            (Content::Text(text) | Content::Bare(text), _) => {
                split_flags(text).for_each(|word| add_written(&mut flags, word, item));
            }
            _ => {
                let help = "Write --name=value, `name: value`, or a map with name and value.";
                report.error(
                    Code::InvalidOption,
                    &item.at(option),
                    format!("{} is not a flag.", item.describe()),
                    help,
                );
            }
        }
    }
    input.with(Content::Map(flags))
}

/// Splits before each `--` that follows white space. Other spaces stay, for the value's check to find.
fn split_flags(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        text.match_indices("--").map(|(at, _)| at).filter(|&at| text[..at].ends_with(char::is_whitespace));
    let mut done = 0;
    let words = starts.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut done, end)..end]);
    words.map(|word| word.trim().trim_end_matches(" \\").trim_end()).filter(|word| !word.is_empty())
}

/// `--name=value`, `--name value`, `--name`, or the YAML line `name: value`.
fn add_written(flags: &mut Map, word: &str, item: &Value) {
    let Some(end) = word.find(['=', ':', ' ', '\t']) else {
        return add(flags, word, item.with(Content::List(Vec::new())));
    };
    let (name, rest) = (word[..end].trim_matches(['"', '\'']), word[end..].trim_start());
    let text = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start();
    let quote = text.chars().next().filter(|first| ['"', '\''].contains(first));
    let value = match quote {
        Some(_) if rest.starts_with(':') => item.parsed(text),
        Some(quote) => text[1..].strip_suffix(quote).map(|inside| item.with_text(inside)),
        None => None,
    };
    add(flags, name, value.unwrap_or_else(|| item.with_text(text)));
}

fn add(flags: &mut Map, name: &str, value: Value) {
    match flags.entry(name.trim().trim_start_matches('-').to_owned()) {
        Entry::Vacant(first) => drop(first.insert(value)),
        Entry::Occupied(mut earlier) => {
            let earlier = earlier.get_mut();
            let mut values = match std::mem::replace(&mut earlier.content, Content::Null) {
                Content::List(values) if !values.is_empty() => values,
                single => vec![earlier.with(single)],
            };
            values.push(value);
            earlier.content = Content::List(values);
        }
    }
}
