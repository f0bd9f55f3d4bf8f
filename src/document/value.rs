//! A parsed value that keeps its text as typed and its line.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::parse;
use crate::finding::{Given, Place, Source};
use crate::types::quoted;

pub type Map = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub struct Value {
    pub content: Content,
    pub source: Option<Source>,
}

#[derive(Clone, Debug)]
pub enum Content {
    Null,
    /// Nothing at all after a key or a dash. It is null too, but a request may not have it.
    Blank,
    /// A quoted string.
    Text(String),
    /// An unquoted word or number. Whatever receives it decides its type, so `1.30` and `007` lose nothing.
    Bare(String),
    List(Vec<Value>),
    Map(Map),
}

impl Value {
    /// Another value from the same line.
    pub fn with(&self, value: Content) -> Self {
        Self { content: value, source: self.source.clone() }
    }

    pub fn with_text(&self, text: &str) -> Self {
        self.with(Content::Text(text.to_owned()))
    }

    /// A map with this value as its only entry.
    pub fn under(self, key: &str) -> Self {
        Self { source: self.source.clone(), content: Content::Map(Map::from([(key.to_owned(), self)])) }
    }

    pub fn at(&self, path: impl Into<String>) -> Place {
        Place { path: path.into(), source: self.source.clone() }
    }

    pub fn given<T>(&self, path: impl Into<String>, value: T) -> Given<T> {
        Given { value, at: self.at(path) }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null | Content::Blank)
    }

    /// A scalar's text, exactly as given.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) | Content::Bare(text) => Some(text),
            _ => None,
        }
    }

    /// A scalar's text, without the spaces and line ends that pasting leaves around it.
    pub fn word(&self) -> Option<&str> {
        self.text().map(str::trim)
    }

    pub fn entries(&self) -> Option<&Map> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The value of a map's key, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.get(key).filter(|input| !input.is_null())
    }

    /// A list's items, or any other value as the only item.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The pairs of a map, or of a list of maps with `name` and `value`, as kubeadm's APIs hold flags.
    pub fn named_values(&self) -> Vec<(&str, &str)> {
        match self.entries() {
            Some(entries) => {
                entries.iter().map(|(name, value)| (name.as_str(), value.text().unwrap_or(""))).collect()
            }
            None => {
                let pairs = self.items().iter().map(|item| (item.get("name"), item.get("value")));
                pairs
                    .filter_map(|(name, value)| {
                        Some((name?.text()?, value.and_then(Self::text).unwrap_or("")))
                    })
                    .collect()
            }
        }
    }

    /// Takes the spellings of YAML 1.1, Python and Go.
    pub fn boolean(&self) -> Option<bool> {
        let word = self.word()?;
        let is_any = |words: [&str; 6]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        let is_true = is_any(["true", "yes", "on", "y", "t", "1"]);
        (is_true || is_any(["false", "no", "off", "n", "f", "0"])).then_some(is_true)
    }

    /// Takes `110`, `110.0`, `1_000` and `0x10`. A leading zero does not mean octal.
    pub fn integer(&self) -> Option<i64> {
        const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let word = self.word()?.replace('_', "");
        let from_float = || self.float().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_EXACT);
        (word.parse().ok())
            .or_else(|| i64::from_str_radix(word.strip_prefix("0x")?, 16).ok())
            .or_else(|| from_float().map(|float| float as i64))
    }

    pub fn float(&self) -> Option<f64> {
        self.word()?.parse().ok().filter(|float: &f64| float.is_finite())
    }

    /// The map or list that this text spells, as JSON from a variable does. Anything else is unchanged.
    pub fn unpacked(&self) -> Cow<'_, Self> {
        let text = self.word().filter(|text| text.starts_with(['{', '[']));
        text.and_then(|text| self.parsed(text)).map_or(Cow::Borrowed(self), Cow::Owned)
    }

    /// `text` read as JSON or YAML that stands on this node's line.
    pub fn parsed(&self, text: &str) -> Option<Self> {
        let mut input = parse::embedded(text)?;
        input.set_source(self.source.as_ref());
        Some(input)
    }

    pub fn set_source(&mut self, source: Option<&Source>) {
        self.source = source.cloned();
        match &mut self.content {
            Content::List(items) => items.iter_mut().for_each(|item| item.set_source(source)),
            Content::Map(entries) => entries.values_mut().for_each(|entry| entry.set_source(source)),
            _ => {}
        }
    }

    /// What a message calls this value.
    pub fn describe(&self) -> String {
        match &self.content {
            Content::Null | Content::Blank => "null".to_owned(),
            Content::Text(text) | Content::Bare(text) => quoted(text),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
        }
    }

    /// Like `to_json`, but a word that JSON would spell otherwise, such as 1.10, stays text.
    pub fn to_exact_json(&self) -> Json {
        match &self.content {
            Content::Bare(word) if self.to_json().to_string().as_str() != word => word.as_str().into(),
            Content::List(items) => items.iter().map(Self::to_exact_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|(key, input)| (key.clone(), input.to_exact_json())).collect()
            }
            _ => self.to_json(),
        }
    }

    /// The value with the types that JSON would give it, for when no field says otherwise.
    pub fn to_json(&self) -> Json {
        match &self.content {
            Content::Null | Content::Blank => Json::Null,
            Content::Text(text) => text.as_str().into(),
            Content::Bare(word) => match word.to_ascii_lowercase().parse::<bool>() {
                Ok(boolean) => boolean.into(),
                Err(_) => word.parse().map_or_else(|_| word.as_str().into(), Json::Number),
            },
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => {
                Json::Object(entries.iter().map(|(key, input)| (key.clone(), input.to_json())).collect())
            }
        }
    }
}

impl From<Content> for Value {
    fn from(value: Content) -> Self {
        Self { content: value, source: None }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        Self::from(match json {
            Json::Null => Content::Null,
            Json::String(text) => Content::Text(text.clone()),
            Json::Array(items) => Content::List(items.iter().map(Self::from).collect()),
            Json::Object(entries) => {
                Content::Map(entries.iter().map(|(key, json)| (key.clone(), json.into())).collect())
            }
            Json::Bool(_) | Json::Number(_) => Content::Bare(json.to_string()),
        })
    }
}
