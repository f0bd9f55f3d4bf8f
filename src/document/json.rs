//! Reads JSON with a visitor, so that limits hold while it is parsed and duplicate keys are seen.
//! Scalars are taken as raw values, which keep a number's text.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::limits::{Budget, Size};
use super::parse::Dialect;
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
    let mut reader = Reader { rest: text, line: 1, depth: 0, file, dialect, budget, refusal: None };
    let value = (&mut reader).deserialize(&mut serde_json::Deserializer::from_str(text));
    // The check above finds every fault of syntax but half a surrogate pair.
    let bad_escape =
        || Unreadable::new(reader.line, "a string has an escape that is not a character", "Fix the escape.");
    Some(value.map_err(|_| reader.refusal.unwrap_or_else(bad_escape)))
}

struct Reader<'a> {
    /// The text that serde_json has yet to hand over, since it tells no position. It starts on `line`.
    rest: &'a str,
    line: usize,
    depth: usize,
    file: Option<&'a Arc<str>>,
    dialect: Dialect,
    budget: Budget,
    /// Why reading stopped, which serde's errors cannot carry.
    refusal: Option<Unreadable>,
}

impl Reader<'_> {
    /// Moves to the start of the next key or value.
    fn advance(&mut self) {
        let next = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':', ']', '}']);
        self.line += self.rest[..self.rest.len() - next.len()].matches('\n').count();
        self.rest = next;
    }

    fn scalar<E: Error>(&mut self, raw: &RawValue) -> Result<Content, E> {
        self.rest = &self.rest[raw.get().len()..];
        Ok(match raw.get() {
            "null" => Content::Null,
            text if text.starts_with('"') => Content::Text(serde_json::from_str(text).map_err(E::custom)?),
            word => Content::Bare(word.to_owned()),
        })
    }

    fn refuse<E: Error>(&mut self, refusal: Unreadable) -> E {
        E::custom(self.refusal.insert(refusal).problem())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        self.advance();
        let line = self.line;
        self.budget
            .spend(Size { values: 1, text: 0 }, self.depth, line)
            .map_err(|excess| self.refuse(excess))?;
        let content = if let Some(inside) = self.rest.strip_prefix(['{', '[']) {
            self.rest = inside;
            self.depth += 1;
            let content = json.deserialize_any(&mut *self)?;
            self.depth -= 1;
            content
        } else {
            self.scalar(<&RawValue>::deserialize(json)?)?
        };
        Ok(Value { content, source: self.file.map(|file| Source { file: file.clone(), line }) })
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Content;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Content, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Content::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Content, A::Error> {
        let mut entries = Map::new();
        while let Some(raw) = object.next_key::<&RawValue>()? {
            self.advance();
            self.rest = &self.rest[raw.get().len()..];
            let key: String = serde_json::from_str(raw.get()).map_err(Error::custom)?;
            if self.dialect == Dialect::Request && entries.contains_key(&key) {
                return Err(self.refuse(Unreadable::duplicate_key(self.line, &key)));
            }
            entries.insert(key, object.next_value_seed(&mut *self)?);
        }
        Ok(Content::Map(entries))
    }
}
