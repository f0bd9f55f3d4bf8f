//! Reads JSON, keeping each number's text and each value's line, and refusing equal keys.
//! serde_json offers none of the three, so it only validates the text and decodes escapes.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::document::Dialect;
use super::limits::{Budget, Size};
use super::{Content, Map, Unreadable, Value};
use crate::finding::Source;

/// `None` if the text is not a JSON object or array.
pub fn parse(
    text: &str,
    file: Option<&Arc<str>>,
    dialect: Dialect,
    budget: Budget,
) -> Option<Result<Value, Unreadable>> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    Some(Reader { rest: text, file, dialect, budget, line: 1 }.node(0))
}

/// Walks text that is known to be valid.
struct Reader<'a> {
    rest: &'a str,
    file: Option<&'a Arc<str>>,
    dialect: Dialect,
    budget: Budget,
    line: usize,
}

impl<'a> Reader<'a> {
    /// The first byte of the next value or closing bracket.
    fn peek(&mut self) -> Option<u8> {
        for (at, byte) in self.rest.bytes().enumerate() {
            match byte {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' | b',' | b':' => {}
                _ => {
                    self.take(at);
                    return Some(byte);
                }
            }
        }
        None
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Whether a list or object has another member. If not, its bracket is taken.
    fn has_member(&mut self) -> bool {
        let next = self.peek();
        if matches!(next, Some(b']' | b'}')) {
            self.take(1);
        }
        !matches!(next, None | Some(b']' | b'}'))
    }

    fn node(&mut self, depth: usize) -> Result<Value, Unreadable> {
        let (first, line) = (self.peek(), self.line);
        self.budget.spend(Size { values: 1, text: 0 }, depth, line)?;
        let value = match first {
            Some(b'"') => Content::Text(self.string()?),
            Some(b'[') => self.list(depth)?,
            Some(b'{') => self.object(depth)?,
            _ => {
                match self.take(self.rest.bytes().take_while(|byte| !b",]} \t\r\n".contains(byte)).count()) {
                    "null" => Content::Null,
                    word => Content::Bare(word.to_owned()),
                }
            }
        };
        Ok(Value { content: value, source: self.file.map(|file| Source { file: file.clone(), line }) })
    }

    fn string(&mut self) -> Result<String, Unreadable> {
        let (bytes, mut end, mut has_escape) = (self.rest.as_bytes(), 1, false);
        while bytes[end] != b'"' {
            has_escape |= bytes[end] == b'\\';
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        let quoted = self.take(end + 1);
        if !has_escape {
            return Ok(quoted[1..end].to_owned());
        }
        serde_json::from_str(quoted).map_err(|_| {
            Unreadable::new(self.line, "a string has an escape that is no character", "Fix the escape.")
        })
    }

    fn list(&mut self, depth: usize) -> Result<Content, Unreadable> {
        self.take(1);
        let mut items = Vec::new();
        while self.has_member() {
            items.push(self.node(depth + 1)?);
        }
        Ok(Content::List(items))
    }

    fn object(&mut self, depth: usize) -> Result<Content, Unreadable> {
        self.take(1);
        let mut entries = Map::new();
        while self.has_member() {
            match entries.entry(self.string()?) {
                Entry::Vacant(new) => _ = new.insert(self.node(depth + 1)?),
                Entry::Occupied(mut first) if self.dialect == Dialect::Go => {
                    _ = first.insert(self.node(depth + 1)?)
                }
                Entry::Occupied(first) => return Err(Unreadable::duplicate_key(self.line, first.key())),
            }
        }
        Ok(Content::Map(entries))
    }
}
