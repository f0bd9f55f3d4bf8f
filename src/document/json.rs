//! Reads JSON into values that know their line, and that keep a number's text. The YAML reader will
//! not do: Python writes surrogate escapes, which YAML does not have.

use std::sync::Arc;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use serde::de::IgnoredAny;

use super::limits::{Budget, Size, too_deep};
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
    // jsonc-parser takes more than JSON, and the rest must be read as YAML.
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let mut builder = JsonBuilder { text, offset: 0, line: 1, file, dialect, budget };
    Some(match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
        Ok(tree) => builder.value(tree.value?, 0),
        Err(error) => Err(unreadable(&error)),
    })
}

/// serde_json has found every other fault.
fn unreadable(error: &ParseError) -> Unreadable {
    let line = error.line_display();
    match error.kind() {
        ParseErrorKind::NestingDepthExceeded => too_deep(line),
        _ => Unreadable::new(line, "a string has an escape that is not a character", "Fix the escape."),
    }
}

struct JsonBuilder<'a> {
    text: &'a str,
    /// Lines are counted up to here.
    offset: usize,
    line: usize,
    file: Option<&'a Arc<str>>,
    dialect: Dialect,
    budget: Budget,
}

impl JsonBuilder<'_> {
    fn value(&mut self, node: ast::Value<'_>, depth: usize) -> Result<Value, Unreadable> {
        let line = self.line_at(node.start());
        self.budget.spend(Size { values: 1, text: 0 }, depth, line)?;
        let content = match node {
            ast::Value::NullKeyword(_) => Content::Null,
            ast::Value::BooleanLit(boolean) => Content::Bare(boolean.value.to_string()),
            ast::Value::NumberLit(number) => Content::Bare(number.value.to_owned()),
            ast::Value::StringLit(string) => Content::Text(string.value.into_owned()),
            ast::Value::Array(array) => {
                let items = array.elements.into_iter().map(|item| self.value(item, depth + 1));
                Content::List(items.collect::<Result<_, _>>()?)
            }
            ast::Value::Object(object) => Content::Map(self.entries(object, depth + 1)?),
        };
        Ok(Value { content, source: self.file.map(|file| Source { file: file.clone(), line }) })
    }

    fn entries(&mut self, object: ast::Object<'_>, depth: usize) -> Result<Map, Unreadable> {
        let mut entries = Map::new();
        for property in object.properties {
            let line = self.line_at(property.name.start());
            let key = property.name.into_string();
            if self.dialect != Dialect::Go && entries.contains_key(&key) {
                return Err(Unreadable::duplicate_key(line, &key));
            }
            entries.insert(key, self.value(property.value, depth)?);
        }
        Ok(entries)
    }

    /// Values come in the order of the text, so each line is counted once.
    fn line_at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.line
    }
}
