//! Writes YAML that Go's YAML 1.1 reader gives back unchanged. Text is always quoted, so it keeps its type.

use std::fmt::Write;

use serde_json::Value as Json;

/// A block of YAML, with every line indented by `indent` spaces.
pub fn block(value: &Json, indent: usize) -> String {
    let mut out = String::new();
    write_block(&mut out, value, indent, false);
    out
}

/// `is_begun`: the first line already has its indentation, and a list's dash.
fn write_block(out: &mut String, value: &Json, indent: usize, mut is_begun: bool) {
    let mut begin_line = |out: &mut String| {
        if !std::mem::take(&mut is_begun) {
            out.extend(std::iter::repeat_n(' ', indent));
        }
    };
    match value {
        Json::Object(entries) if !entries.is_empty() => {
            for (name, entry) in entries {
                begin_line(out);
                write_key(out, name, indent);
                let is_nested = entry.as_object().is_some_and(|map| !map.is_empty())
                    || entry.as_array().is_some_and(|list| !list.is_empty());
                out.push(if is_nested { '\n' } else { ' ' });
                write_block(out, entry, indent + 2, !is_nested);
            }
        }
        Json::Array(items) if !items.is_empty() => {
            for item in items {
                begin_line(out);
                out.push_str("- ");
                write_block(out, item, indent + 2, true);
            }
        }
        _ => {
            begin_line(out);
            out.push_str(&inline(value));
            out.push('\n');
        }
    }
}

fn write_key(out: &mut String, name: &str, indent: usize) {
    /// YAML readers look no further than this for the colon after a key.
    const LONGEST_SIMPLE_KEY: usize = 1000;
    let key = key(name);
    let _ = if key.len() > LONGEST_SIMPLE_KEY {
        write!(out, "? {key}\n{:indent$}:", "")
    } else {
        write!(out, "{key}:")
    };
}

/// A map's key, quoted unless it is plainly a word.
pub fn key(name: &str) -> String {
    const RETYPED: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
        && !RETYPED.iter().any(|word| word.eq_ignore_ascii_case(name));
    if is_plain { name.to_owned() } else { inline(&name) }
}

/// Any value on one line: JSON, with escapes too for the characters that YAML would fold or refuse.
pub fn inline(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    let needs_escape = |letter: char| {
        matches!(letter, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    json.chars()
        .map(
            |letter| {
                if needs_escape(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() }
            },
        )
        .collect()
}

#[test]
fn nests_maps_and_lists() {
    let value = serde_json::json!({"a": {"on": "yes", "b": []}, "list": [{"x": 1, "z": ["\u{85}"]}, true]});
    assert_eq!(
        block(&value, 0),
        "a:\n  b: []\n  \"on\": \"yes\"\nlist:\n  - x: 1\n    z:\n      - \"\\u0085\"\n  - true\n"
    );
}
