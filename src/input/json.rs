//! Reads JSON, keeping each number's text and each value's line, and refusing equal keys.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::limits::{Budget, Size};
use super::{Map, Node, Unreadable, Value};
use crate::finding::Source;

/// `None` if the text is not a JSON object or array.
pub fn parse(text: &str, file: Option<&Arc<str>>, budget: Budget) -> Option<Result<Node, Unreadable>> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let whole: &RawValue = serde_json::from_str(text).ok()?;
    Some(Reader { text, file, budget, counted: 0, line: 1 }.node(whole, 0))
}

struct Reader<'a> {
    text: &'a str,
    file: Option<&'a Arc<str>>,
    budget: Budget,
    /// Lines have been counted up to this offset.
    counted: usize,
    line: usize,
}

impl Reader<'_> {
    /// Values come in the order of the text, so counting never goes back.
    fn line_of(&mut self, raw: &RawValue) -> usize {
        let offset = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.counted..offset].matches('\n').count();
        self.counted = offset;
        self.line
    }

    fn node(&mut self, raw: &RawValue, depth: usize) -> Result<Node, Unreadable> {
        let line = self.line_of(raw);
        self.budget.spend(Size { values: 1, text: 0 }, depth, line)?;
        let bad_escape =
            |_| Unreadable::new(line, "a string has an escape that is no character", "Mend the escape.");
        let members =
            || serde_json::Deserializer::from_str(raw.get()).deserialize_any(Members).map_err(bad_escape);
        let value = match raw.get().as_bytes() {
            b"null" => Value::Null,
            [b'"', ..] => Value::Text(serde_json::from_str(raw.get()).map_err(bad_escape)?),
            [b'[', ..] => Value::List(
                members()?
                    .into_iter()
                    .map(|(_, item)| self.node(item, depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            [b'{', ..] => Value::Map(self.map(members()?, depth)?),
            _ => Value::Bare(raw.get().to_owned()),
        };
        Ok(Node { value, source: self.file.map(|file| Source { file: file.clone(), line }) })
    }

    fn map(&mut self, members: Vec<(String, &RawValue)>, depth: usize) -> Result<Map, Unreadable> {
        let mut entries: BTreeMap<String, (usize, Node)> = BTreeMap::new();
        for (key, raw) in members {
            let line = self.line_of(raw);
            if let Some((first_line, _)) = entries.get(&key) {
                return Err(Unreadable::duplicate_key(line, &key, *first_line));
            }
            entries.insert(key, (line, self.node(raw, depth + 1)?));
        }
        Ok(entries.into_iter().map(|(key, (_, node))| (key, node)).collect())
    }
}

/// The members of an object or array in their order, unparsed. An array's keys are empty.
struct Members;

impl<'text> Visitor<'text> for Members {
    type Value = Vec<(String, &'text RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or array")
    }

    fn visit_map<A: MapAccess<'text>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }

    fn visit_seq<A: SeqAccess<'text>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| Ok((String::new(), item?)))
            .collect()
    }
}
