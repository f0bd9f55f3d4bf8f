//! Finds Hiera's knockouts that the merge did not use up. Each stands for a removal that did not happen.

use super::{Kind, RequestOption};
use crate::catalog::{FLAGS, field, rows};
use crate::document::{Content, Value};
use crate::finding::{Code, Report};
use crate::types::quoted;

const PREFIX: &str = "--";

/// Whether the option's value holds none. One that does is reported.
pub fn none_in(option: &RequestOption, input: &Value, report: &mut Report) -> bool {
    let found = match option.kind {
        Kind::Flags => among_flags(input),
        // These two name flags with their dashes.
        _ if option.secret || ["allow", "host_facts"].contains(&option.name) => None,
        _ => among_settings(input),
    };
    let Some((word, value)) = found else { return true };
    report.error(
        Code::InvalidOption,
        &value.at(option.name),
        format!("{} in {} looks like a Hiera knockout that has removed nothing.", quoted(word), option.name),
        "Knockouts cannot remove a key of a map. Use the Hiera merge `hash`, and set the key to null (~).",
    );
    false
}

fn among_settings(input: &Value) -> Option<(&str, &Value)> {
    let is_knockout = |word: &str| word.strip_prefix(PREFIX).is_some_and(|name| !is_flag(name));
    match &input.content {
        Content::Map(entries) => entries.iter().find_map(|(key, entry)| match key.as_str() {
            // An HTTP header can be any text.
            field::STATIC_POD_URL_HEADER => None,
            key if is_knockout(key) => Some((key, entry)),
            _ => among_settings(entry),
        }),
        Content::List(items) => items.iter().find_map(|item| match item.word() {
            Some(word) => is_knockout(word).then_some((word, item)),
            None => among_settings(item),
        }),
        _ => (input.word() == Some(PREFIX)).then_some((PREFIX, input)),
    }
}

/// Here the prefix is how flags are written, so only an empty twin of another key is a knockout.
fn among_flags(input: &Value) -> Option<(&str, &Value)> {
    let entries = input.entries()?;
    entries.iter().find_map(|(key, entry)| {
        let has_twin = key.strip_prefix(PREFIX).is_some_and(|name| entries.contains_key(name));
        let is_empty = entry.is_null() || entry.word() == Some("");
        let as_value = (entry.word() == Some(PREFIX)).then_some(PREFIX);
        Some(((has_twin && is_empty).then_some(key.as_str()).or(as_value)?, entry))
    })
}

/// A flag in the wrong option gets better advice elsewhere. Without a dash, its name is a field's too.
fn is_flag(word: &str) -> bool {
    let name = word.split(['=', ' ']).next().unwrap_or(word);
    name.contains('-') && !rows(FLAGS, name).is_empty()
}
