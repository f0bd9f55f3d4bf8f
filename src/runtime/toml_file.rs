//! A TOML file that is changed by splicing its text, so that every other byte stays.

use std::ops::Range;

use toml_edit::{Document, Item, Key, Value};

use super::{RuntimeEdit, fault, indent_at, line_at, line_ending};
use crate::types::Invalid;

pub struct TomlFile {
    pub path: String,
    document: Document<String>,
    changed: bool,
}

impl TomlFile {
    pub fn parse(path: &str, text: &str) -> Result<Self, Invalid> {
        let document = Document::parse(text.to_owned()).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            fault(path, line, "this is not valid TOML", "Fix the file")
        })?;
        Ok(Self { path: path.to_owned(), document, changed: false })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn strings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(&[key]).and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// A refusal that points at `keys`, or at the nearest table above them.
    pub fn fault(&self, keys: &[&str], problem: &str, remedy: &str) -> Invalid {
        let span = (1..=keys.len()).rev().find_map(|depth| self.get(&keys[..depth])?.span());
        fault(&self.path, line_at(self.document.raw(), span.map_or(0, |span| span.start)), problem, remedy)
    }

    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<(), Invalid> {
        let value = value.into().to_string();
        let edited = self.splice(keys, &value).and_then(|(span, new)| {
            let mut text = self.document.raw().to_owned();
            text.replace_range(span, &new);
            Self::parse(&self.path, &text).ok()
        });
        let holds = |file: &Self| {
            file.get(keys).and_then(Item::span).is_some_and(|span| file.document.raw()[span] == value)
        };
        let edited = edited.filter(holds).ok_or_else(|| {
            let problem = format!("{} cannot be set here", keys.last().unwrap_or(&""));
            self.fault(keys, &problem, &format!("Set {} yourself", dotted(keys)))
        })?;
        *self = Self { changed: true, ..edited };
        Ok(())
    }

    /// The edit to make, if anything was set.
    pub fn into_edit(self, service: &'static str) -> Option<RuntimeEdit> {
        let content = self.changed.then(|| self.document.raw().to_owned())?;
        Some(RuntimeEdit { path: self.path, content, service, daemon_reload: false })
    }

    /// The part of the text to replace, and what to put there.
    fn splice(&self, keys: &[&str], value: &str) -> Option<(Range<usize>, String)> {
        if let Some(item) = self.get(keys) {
            return Some((item.as_value()?.span()?, value.to_owned()));
        }
        let text = self.document.raw();
        let (newline, parent) = (line_ending(text), keys.len().checked_sub(1)?);
        // The nearest table that is written with a header or braces, and not only by dotted keys.
        let (depth, table) = (0..=parent).rev().find_map(|depth| {
            let item = self.get(&keys[..depth])?;
            (!item.as_table_like().is_some_and(|table| table.is_dotted())).then_some((depth, item))
        })?;
        let assignment = format!("{} = {value}", dotted(&keys[depth..]));
        let (at, new) = match table {
            Item::Value(Value::InlineTable(table)) => (
                table.span()?.start + 1,
                format!(" {assignment}{}", if table.is_empty() { " " } else { "," }),
            ),
            Item::Table(_) if depth == 0 && self.get(&keys[..parent]).is_some() => (0, assignment + newline),
            Item::Table(table) if !table.is_implicit() && self.get(&keys[..parent]).is_some() => {
                let header = table.span()?.start;
                let first = table.iter().find_map(|(_, item)| item.as_value()?.span());
                let indent = indent_at(text, first.as_ref().map_or(header, |span| span.start));
                let deeper = if first.is_none() && !indent.is_empty() { "  " } else { "" };
                let end = text[header..].find(['\r', '\n']).map_or(text.len(), |length| header + length);
                (end, format!("{newline}{indent}{deeper}{assignment}"))
            }
            Item::Table(_) => {
                let gap = match text {
                    "" => 0,
                    _ if text.ends_with('\n') => 1,
                    _ => 2,
                };
                let (gap, header, key) =
                    (newline.repeat(gap), dotted(&keys[..parent]), dotted(&keys[parent..]));
                (text.len(), format!("{gap}[{header}]{newline}  {key} = {value}{newline}"))
            }
            _ => return None,
        };
        Some((at..at, new))
    }
}

fn dotted(keys: &[&str]) -> String {
    keys.iter().map(|key| Key::new(*key).to_string()).collect::<Vec<_>>().join(".")
}
