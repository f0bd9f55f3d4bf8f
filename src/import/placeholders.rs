//! Values that only another tool can work out, such as a template's variables.

use super::draft::Draft;
use super::input_file::content_lines;
use crate::document::{Content, Map, Unreadable, Value};
use crate::systemd::{is_in_name, variable_names};

pub const REASON: &str = "its value is a template, a variable, a lookup or encrypted";

/// How an expression of Jinja, ERB, Hiera, a shell, eyaml or Ansible's vault begins.
const MARKS: [&str; 9] = ["{{", "{%", "<%", "%{", "${", "$(", "`", "ENC[", "$ANSIBLE_VAULT"];

/// What stands for an expression once its own text is of no more use.
const EXPRESSION: &str = "{{...}}";

fn is_in(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
        || variable_names(text).next().is_some()
        || has_blank_to_fill(text)
}

/// Manuals write `<node-ip>` for a value to fill in, and scripts `__NODE_IP__`.
fn has_blank_to_fill(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|letter| letter.is_alphanumeric() || "-_ .:".contains(letter))
    };
    let mut in_brackets = text.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    let mut in_underscores =
        text.rsplit_once("__").into_iter().flat_map(|(start, _)| start.split("__").skip(1));
    in_brackets.any(is_name) || in_underscores.any(|name| is_name(name) && !name.contains(char::is_lowercase))
}

/// An expression's spaces and quotes would cut its flag into several words.
pub fn as_single_words(text: &str) -> String {
    const PAIRS: [(&str, &str); 6] =
        [("{{", "}}"), ("<%=", "%>"), ("%{", "}"), ("${", "}"), ("$(", ")"), ("`", "`")];
    let shorten = |line: String, (open, close): &(&str, &str)| {
        let (mut done, mut rest) = (String::new(), line.as_str());
        while let Some((before, inside)) = rest.split_once(open) {
            let Some(end) = closing(inside, close) else { break };
            // systemd can fill in `${NAME}`, but not a shell's `${NAME:-default}`.
            if *open == "${" && inside[..end].chars().all(is_in_name) {
                done.extend([before, open, &inside[..end], close]);
            } else {
                done.extend([before, EXPRESSION]);
            }
            rest = &inside[end + close.len()..];
        }
        done + rest
    };
    text.split_inclusive('\n').map(|line| PAIRS.iter().fold(line.to_owned(), shorten)).collect()
}

/// Where `close` stands outside any parentheses.
fn closing(text: &str, close: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let is_end = |(at, letter): &(usize, char)| {
        let is_end = depth == 0 && text[*at..].starts_with(close);
        depth = (depth + usize::from(*letter == '(')).saturating_sub(usize::from(*letter == ')'));
        is_end
    };
    text.char_indices().find(is_end).map(|(at, _)| at)
}

/// systemd fills in `%H` and its like on each node.
pub fn mark_specifiers(unit: &str) -> String {
    let mark = |text: &str| {
        let mut parts = text.split('%');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |done, part| match part.strip_prefix(|first: char| first.is_ascii_alphabetic()) {
            Some(rest) => done + EXPRESSION + rest,
            None => done + "%" + part,
        })
    };
    unit.split("%%").map(mark).collect::<Vec<_>>().join("%%")
}

/// Under a template's `if` or `for`, nobody can tell which flags count.
pub fn refuse_statements(text: &str) -> Result<(), Unreadable> {
    let is_statement = |line: &str| line.contains("{%") || line.replace("<%=", "").contains("<%");
    content_lines(text).find(|(line, _)| is_statement(line)).map_or(Ok(()), |(_, number)| {
        let remedy = "Run the file through its template engine first, or give the file from a node.";
        Err(Unreadable::new(number, "there is a template's statement, such as an if or a for", remedy))
    })
}

impl Draft<'_> {
    pub fn has_placeholder(&self, text: &str) -> bool {
        !self.is_own_file && is_in(text)
    }

    /// The value without its placeholders. An empty list or map is a setting, so one that had nothing else
    /// goes too.
    pub fn literal(&mut self, input: &Value, path: &str) -> Option<Value> {
        let content = match &input.content {
            Content::Null | Content::Blank => return None,
            Content::List(items) => {
                let kept: Vec<Value> =
                    items.iter().filter_map(|item| self.literal_item(item, path)).collect();
                (items.is_empty() || !kept.is_empty()).then_some(Content::List(kept))?
            }
            Content::Map(entries) => {
                let kept: Map = (entries.iter())
                    .filter_map(|(key, entry)| Some((key.clone(), self.literal_entry(key, entry, path)?)))
                    .collect();
                (!kept.is_empty() || entries.values().all(Value::is_null)).then_some(Content::Map(kept))?
            }
            Content::Text(text) | Content::Bare(text) if self.has_placeholder(text) => {
                self.leave_out(&input.at(path), REASON);
                return None;
            }
            scalar => scalar.clone(),
        };
        Some(input.with(content))
    }

    fn literal_entry(&mut self, key: &str, entry: &Value, path: &str) -> Option<Value> {
        let path = format!("{path}.{key}");
        if self.has_placeholder(key) {
            self.leave_out(&entry.at(path), "its name is a template, a variable or a lookup");
            return None;
        }
        self.literal(entry, &path)
    }

    /// A taint or a flag without its value would be another one, so an item goes whole.
    fn literal_item(&mut self, item: &Value, path: &str) -> Option<Value> {
        if !self.holds_placeholder(item) {
            return self.literal(item, path);
        }
        let in_text = || Some(item.word()?.split_once(['=', ' '])?.0.trim_end_matches(':'));
        let name = item.get("name").or(item.get("key")).and_then(Value::word).or_else(in_text);
        let name = name.filter(|name| !is_in(name));
        self.leave_out(
            &item.at(name.map_or(format!("An item of {path}"), |name| format!("{path}.{name}"))),
            REASON,
        );
        None
    }

    fn holds_placeholder(&self, input: &Value) -> bool {
        match &input.content {
            Content::List(items) => items.iter().any(|item| self.holds_placeholder(item)),
            Content::Map(entries) => {
                entries.iter().any(|(key, entry)| self.has_placeholder(key) || self.holds_placeholder(entry))
            }
            _ => input.text().is_some_and(|text| self.has_placeholder(text)),
        }
    }
}
