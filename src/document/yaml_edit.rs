//! Changes values in a YAML file, and keeps the lines and comments of everything else.

use std::ops::Range;

use serde_json::Value as Json;

use super::{Document, Value, same_value, write_yaml};

fn documents(text: &str) -> Vec<Value> {
    Document { name: Some("".into()), bytes: text.as_bytes() }.parse_as_go().unwrap_or_default()
}

/// What the first document reads as.
pub fn fields(text: &str) -> Option<Json> {
    documents(text).first().map(Value::to_json)
}

/// `text`, changed so that its first document reads as `wanted`.
pub fn rewritten(text: &str, wanted: &Json) -> String {
    let reads_right = |text: &str| fields(text).is_some_and(|fields| same_value(&fields, wanted));
    if reads_right(text) {
        return text.to_owned();
    }
    let whole = if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let (lines, documents): (Vec<&str>, _) = (whole.split_inclusive('\n').collect(), documents(text));
    let second = documents.get(1).and_then(|second| second.source.as_ref());
    let end =
        second.and_then(|second| lines.iter().take(second.line).rposition(|line| line.starts_with("---")));
    let end = end.unwrap_or(lines.len());
    let edited = documents.first().and_then(|first| edit(&lines, 0..end, first, wanted));
    // Flow style, JSON and aliases have no lines to keep.
    edited.filter(|edited| reads_right(edited)).unwrap_or_else(|| write_yaml::block(wanted, 0))
        + &lines[end..].concat()
}

/// A line's comment, with the blanks before it.
fn comment(line: &str) -> &str {
    let (line, mut quote, mut previous) = (line.trim_end(), None, ' ');
    for (at, letter) in line.char_indices() {
        match (letter, quote) {
            ('#', None) if previous.is_whitespace() => return &line[line[..at].trim_end().len()..],
            ('"' | '\'', None) if " [{,".contains(previous) => quote = Some(letter),
            _ if quote == Some(letter) && previous != '\\' => quote = None,
            _ => {}
        }
        previous = letter;
    }
    ""
}

/// The entry `new`, with the comments of the lines that it replaces.
fn with_comments(new: &str, old: &[&str], indent: usize) -> String {
    let below = old[1..].iter().map(|line| comment(line).trim_start()).filter(|comment| !comment.is_empty());
    let above: String = below.map(|comment| format!("{:indent$}{comment}\n", "")).collect();
    above + &new.replacen('\n', &format!("{}\n", comment(old[0])), 1)
}

/// The lines in `span`, which hold the block map `old`, with the entries that differ replaced.
fn edit(lines: &[&str], span: Range<usize>, old: &Value, wanted: &Json) -> Option<String> {
    let mut pending = wanted.as_object()?.clone();
    let line_of =
        |(key, parsed): (&String, &Value)| Some((parsed.source.as_ref()?.line.checked_sub(1)?, key.clone()));
    let mut starts: Vec<(usize, String)> = old.entries()?.iter().map(line_of).collect::<Option<_>>()?;
    starts.sort_unstable();
    let first = starts.first()?.0;
    let indent = lines.get(first)?.find(|letter| letter != ' ')?;
    let entry = |key: &str, value: Json| write_yaml::block(&serde_json::json!({key: value}), indent);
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
        let parsed = old.entries()?.get(key)?;
        edited += &match pending.remove(key) {
            None => String::new(),
            Some(value) if same_value(&parsed.to_json(), &value) => lines[*start..end].concat(),
            Some(value) => {
                match edit(lines, start + 1..end, parsed, &value).filter(|inner| !inner.trim().is_empty()) {
                    Some(inner) => format!("{}{inner}", lines[*start]),
                    None => with_comments(&entry(key, value), &lines[*start..end], indent),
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

    #[test]
    fn keeps_every_other_line() {
        let text = "# top\na:\n    # why\n    b: 1 # one\n    c: 2\n\n# about d\nd:\n- x\ne: {}\ngone: 1";
        let wanted = json!({"a": {"b": 1, "c": 3}, "d": ["x"], "e": {"f": "on"}, "new": [1]});
        let expected = "# top\na:\n    # why\n    b: 1 # one\n    c: 3\n\n# about d\nd:\n- x\ne:\n  f: \"on\"\nnew:\n  - 1\n";
        assert_eq!(rewritten(text, &wanted), expected);
    }

    #[test]
    fn a_replaced_value_keeps_its_comments_and_later_documents_stay() {
        let text = "a: 'x # y'  # why\nb:\n- 1 # first\n---\nc: 1\n";
        let expected = "a: 2  # why\n# first\nb:\n  - 3\n---\nc: 1\n";
        assert_eq!(rewritten(text, &json!({"a": 2, "b": [3]})), expected);
    }

    #[test]
    fn writes_json_and_aliases_out_in_full() {
        assert_eq!(rewritten("{\"a\": 1, \"b\": 2}", &json!({"a": 1, "b": 3})), "a: 1\nb: 3\n");
        assert_eq!(rewritten("a: &x 1\nb: *x\n", &json!({"a": 2, "b": 1})), "a: 2\nb: 1\n");
    }
}
