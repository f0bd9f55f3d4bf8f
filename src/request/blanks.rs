//! A key with nothing after it. YAML reads that as null, but it is more often a slip or a file that was cut short.

use crate::document::{Content, Value};
use crate::finding::{Code, Report};

/// Reports each blank at or below `path`.
pub fn refuse(input: &Value, path: &str, report: &mut Report) {
    if report.is_full() {
        return;
    }
    match &input.content {
        Content::Blank => {
            let line = input.source.as_ref().map(|source| format!(" on line {}", source.line));
            let message = format!("{path} has no value{}.", line.unwrap_or_default());
            let help = "Give its value, and check that the file is whole. Write null to remove it, or \"\" for empty text.";
            report.error(Code::InvalidOption, &input.at(path), message, help);
        }
        Content::Map(entries) => {
            for (key, entry) in entries {
                refuse(entry, &format!("{path}.{key}"), report);
            }
        }
        Content::List(items) => {
            for (index, item) in items.iter().enumerate() {
                refuse(item, &format!("{path}[{index}]"), report);
            }
        }
        Content::Null | Content::Text(_) | Content::Bare(_) => {}
    }
}
