//! Reads JSON one level at a time, as raw values, which keep each number's text and each value's line.

use std::fmt;
use std::sync::Arc;

use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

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
    let whole =
        serde_json::from_str::<&RawValue>(text).ok().filter(|raw| raw.get().starts_with(['{', '[']))?;
    Some(Reader { rest: text, line: 1, file, dialect, budget }.value(whole, 0))
}

struct Reader<'a> {
    /// The text from the start of the last value that was read, which is on `line`.
    rest: &'a str,
    line: usize,
    file: Option<&'a Arc<str>>,
    dialect: Dialect,
    budget: Budget,
}

impl Reader<'_> {
    /// Gives the line of `raw`. Values are slices of the text, and are read in its order.
    fn advance_to(&mut self, raw: &RawValue) -> usize {
        let (passed, rest) = self.rest.split_at(raw.get().as_ptr().addr() - self.rest.as_ptr().addr());
        self.line += passed.matches('\n').count();
        self.rest = rest;
        self.line
    }

    fn value(&mut self, raw: &RawValue, depth: usize) -> Result<Value, Unreadable> {
        let line = self.advance_to(raw);
        self.budget.spend(Size { values: 1, text: 0 }, depth, line)?;
        let content = match raw.get() {
            "null" => Content::Null,
            text if text.starts_with('"') => Content::Text(self.decoded(serde_json::from_str(text))?),
            text if text.starts_with('[') => self.list(text, depth)?,
            text if text.starts_with('{') => self.object(text, depth)?,
            word => Content::Bare(word.to_owned()),
        };
        Ok(Value { content, source: self.file.map(|file| Source { file: file.clone(), line }) })
    }

    fn list(&mut self, text: &str, depth: usize) -> Result<Content, Unreadable> {
        let items: Vec<&RawValue> = self.decoded(serde_json::from_str(text))?;
        items.into_iter().map(|item| self.value(item, depth + 1)).collect::<Result<_, _>>().map(Content::List)
    }

    fn object(&mut self, text: &str, depth: usize) -> Result<Content, Unreadable> {
        let mut entries = Map::new();
        for (key, raw) in self.decoded(serde_json::Deserializer::from_str(text).deserialize_map(Members))? {
            let line = self.advance_to(key);
            let key: String = self.decoded(serde_json::from_str(key.get()))?;
            if self.dialect == Dialect::Request && entries.contains_key(&key) {
                return Err(Unreadable::duplicate_key(line, &key));
            }
            entries.insert(key, self.value(raw, depth + 1)?);
        }
        Ok(Content::Map(entries))
    }

    /// The whole text has been parsed once, which finds every fault but half a surrogate pair.
    fn decoded<T>(&self, result: serde_json::Result<T>) -> Result<T, Unreadable> {
        result.map_err(|_| {
            Unreadable::new(self.line, "a string has an escape that is no character", "Fix the escape.")
        })
    }
}

/// Collects an object's keys and values in order, duplicates included.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}
