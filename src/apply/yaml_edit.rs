//! Changes values in a YAML file, and keeps the lines and comments of everything else.

use std::ops::Range;

use serde_json::Value as Json;

use crate::render::yaml;
use crate::request::{Document, Value};
use crate::resolve::same_value;

/// `text`, which reads as `parsed`, changed to read as `wanted`.
pub fn rewritten(text: &str, parsed: &Value, wanted: &Json) -> String {
    if same_value(&parsed.to_json(), wanted) {
        return text.to_owned();
    }
    let whole = if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    let reads_right = |edited: &String| {
        Document { name: None, bytes: edited.as_bytes() }
            .parse()
            .is_ok_and(|edited| same_value(&edited.to_json(), wanted))
    };
    // Flow style, JSON and aliases have no lines to keep.
    edit(&lines, 0..lines.len(), parsed, wanted).filter(reads_right).unwrap_or_else(|| yaml::block(wanted, 0))
}

/// The lines in `span`, which hold the block map `old`, with the entries that differ replaced.
fn edit(lines: &[&str], span: Range<usize>, old: &Value, wanted: &Json) -> Option<String> {
    let mut pending = wanted.as_object()?.clone();
    let line_of =
        |(key, node): (&String, &Value)| Some((node.source.as_ref()?.line.checked_sub(1)?, key.clone()));
    let mut starts: Vec<(usize, String)> = old.entries()?.iter().map(line_of).collect::<Option<_>>()?;
    starts.sort_unstable();
    let first = starts.first()?.0;
    let indent = lines.get(first)?.find(|letter| letter != ' ')?;
    let entry = |key: &str, value: Json| yaml::block(&serde_json::json!({key: value}), indent);
    let is_content = |line: &&str| {
        !(line.trim().is_empty()
            || line.trim_start().starts_with('#')
            || ["...", "---"].contains(&line.trim_end()))
    };

    let (mut edited, mut done) = (String::new(), span.start);
    for (index, (start, key)) in starts.iter().enumerate() {
        let next = starts.get(index + 1).map_or(span.end, |(next, _)| *next);
        // Comments before the next key belong to that key.
        let end = start + 1 + lines.get(*start..next)?.iter().rposition(is_content)?;
        edited += &lines.get(done..*start)?.concat();
        done = end;
        let node = old.entries()?.get(key)?;
        edited += &match pending.remove(key) {
            None => String::new(),
            Some(value) if same_value(&node.to_json(), &value) => lines[*start..end].concat(),
            Some(value) => {
                match edit(lines, start + 1..end, node, &value).filter(|inner| !inner.trim().is_empty()) {
                    Some(inner) => format!("{}{inner}", lines[*start]),
                    None => entry(key, value),
                }
            }
        };
    }
    edited.extend(pending.into_iter().map(|(key, value)| entry(&key, value)));
    Some(edited + &lines.get(done..span.end)?.concat())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, wanted: &Json) -> String {
        rewritten(
            text,
            &Document { name: Some("file".into()), bytes: text.as_bytes() }.parse().unwrap(),
            wanted,
        )
    }

    #[test]
    fn keeps_every_other_line() {
        let text = "# top\na:\n    # why\n    b: 1 # one\n    c: 2\n\n# about d\nd:\n- x\ne: {}\ngone: 1";
        let wanted = json!({"a": {"b": 1, "c": 3}, "d": ["x"], "e": {"f": "on"}, "new": [1]});
        let expected = "# top\na:\n    # why\n    b: 1 # one\n    c: 3\n\n# about d\nd:\n- x\ne:\n  f: \"on\"\nnew:\n  - 1\n";
        assert_eq!(edited(text, &wanted), expected);
    }

    #[test]
    fn writes_json_and_aliases_out_in_full() {
        assert_eq!(edited("{\"a\": 1, \"b\": 2}", &json!({"a": 1, "b": 3})), "a: 1\nb: 3\n");
        assert_eq!(edited("a: &x 1\nb: *x\n", &json!({"a": 2, "b": 1})), "a: 2\nb: 1\n");
    }
}
