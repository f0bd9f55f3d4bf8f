//! Reads YAML as a stream of events, so that limits hold while it is parsed and each value keeps its
//! line and its text. serde_yaml offers none of the three.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::limits::{Budget, Size};
use super::parse::Dialect;
use super::{Content, Map, Unreadable, Value, go_yaml};
use crate::finding::Source;

/// Each document that is not empty, with its first line.
pub fn parse(
    text: &str,
    file: Option<&Arc<str>>,
    dialect: Dialect,
    budget: Budget,
) -> Result<Vec<(usize, Value)>, Unreadable> {
    let mut builder = YamlBuilder {
        text,
        file,
        dialect,
        budget,
        events: Parser::new_from_str(text),
        anchors: BTreeMap::new(),
        deepest: 0,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => documents
                .extend(Some((line, builder.value(event, line, 0)?)).filter(|(_, input)| !input.is_null())),
        }
    }
}

struct Anchored {
    input: Value,
    size: Size,
    height: usize,
}

struct YamlBuilder<'a> {
    text: &'a str,
    file: Option<&'a Arc<str>>,
    dialect: Dialect,
    budget: Budget,
    events: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Anchored>,
    /// The greatest depth reached inside the value being read.
    deepest: usize,
}

impl<'a> YamlBuilder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Unreadable> {
        match self.events.next_event().transpose() {
            Ok(Some((event, span))) => Ok((event, span.start.line())),
            Ok(None) => Ok((Event::StreamEnd, 0)),
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn line_text(&self, line: usize) -> &'a str {
        self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default()
    }

    fn explain(&self, error: &ScanError) -> Unreadable {
        let line = error.marker().line();
        let is_tabbed = |line: &usize| self.line_text(*line).trim_start_matches(' ').starts_with('\t');
        if error.info().contains("recursion limit") {
            Unreadable::past_limit(line, "is nested too deep")
        } else if let Some(line) = [line, line + 1]
            .into_iter()
            .filter(|&at| at == line || error.info().contains("tab"))
            .find(is_tabbed)
        {
            Unreadable::new(line, "a tab is used for indentation, which YAML forbids", "Indent with spaces.")
        } else {
            self.unexpanded(line).or_else(|| self.pasted(line)).unwrap_or_else(|| {
                let problem = format!("this is not valid JSON or YAML ({})", error.info());
                Unreadable::new(
                    line,
                    &problem,
                    "Check the quotes, commas and indentation on and above that line.",
                )
            })
        }
    }

    /// What copying from a page or an editor leaves, on or above the line where parsing stopped.
    fn pasted(&self, last: usize) -> Option<Unreadable> {
        self.text.lines().zip(1..=last).find_map(|(text, line)| {
            let (problem, remedy) = match text.trim_start_matches(' ') {
                text if text.starts_with("```") => ("there is a Markdown code fence", "Remove the fences."),
                text if text.starts_with("//") => {
                    ("JSON and YAML have no // comments", "Write comments with #.")
                }
                text if text.contains('\u{a0}') => {
                    ("there is a no-break space", "Replace it with a plain space.")
                }
                _ => return None,
            };
            Some(Unreadable::new(line, problem, remedy))
        })
    }

    fn unexpanded(&self, line: usize) -> Option<Unreadable> {
        ["{{", "{%", "<%"].iter().any(|mark| self.line_text(line).contains(mark)).then(|| {
            let remedy = "Run the file through its template engine first, or write the value itself.";
            Unreadable::new(line, "there is an unexpanded template variable such as {{ name }}", remedy)
        })
    }

    fn value(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Value, Unreadable> {
        let before = self.budget.spent;
        let outer_deepest = std::mem::replace(&mut self.deepest, depth);
        let text = if let Event::Scalar(text, ..) = &event { text.len() } else { 0 };
        self.budget.spend(Size { values: 1, text }, depth, line)?;
        let (value, anchor, tag) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                (scalar(text.into_owned(), style, tag.as_deref(), self.dialect), anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => (self.list(depth)?, anchor, tag),
            Event::MappingStart(anchor, tag) => (self.map(depth)?, anchor, tag),
            Event::Alias(anchor) => (self.alias(anchor, line, depth)?, 0, None),
            _ => {
                return Err(Unreadable::new(
                    line,
                    "the input ends too early",
                    "Check that the file is whole.",
                ));
            }
        };
        let is_allowed =
            |tag: &Tag| is_harmless(tag) || self.dialect == Dialect::Inventory && is_vaulted(tag, &value);
        if tag.is_some_and(|tag| !is_allowed(&tag)) {
            let remedy =
                "Give the plain value. Ansible decrypts !vault values itself when it calls the module.";
            return Err(Unreadable::new(line, "a YAML tag such as !vault cannot be read here", remedy));
        }
        let input =
            Value { content: value, source: self.file.map(|file| Source { file: file.clone(), line }) };
        if anchor != 0 {
            let spent = self.budget.spent;
            let size = Size { values: spent.values - before.values, text: spent.text - before.text };
            // The anchor's copy takes memory too.
            self.budget.spend(size, depth, line)?;
            self.anchors
                .insert(anchor, Anchored { input: input.clone(), size, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(input)
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Content, Unreadable> {
        let anchored = self.anchors.get(&anchor);
        let anchored = anchored
            .ok_or_else(|| Unreadable::new(line, "an alias refers to itself", "Remove the alias."))?;
        self.deepest = depth + anchored.height;
        self.budget.spend(anchored.size, self.deepest, line)?;
        Ok(anchored.input.content.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Content, Unreadable> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Content::List(items)),
                (event, line) => items.push(self.value(event, line, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, Unreadable> {
        let mut entries = Map::new();
        let mut merged = Map::new();
        let mut keys = BTreeSet::new();
        loop {
            let (event, line) = self.next()?;
            if event == Event::MappingEnd {
                merged.extend(entries);
                return Ok(Content::Map(merged));
            }
            let key = self.value(event, line, depth + 1)?;
            let Some(name) = key.text() else {
                let not_text = || Unreadable::new(line, "a key is not plain text", "Quote the key.");
                return Err(self.unexpanded(line).unwrap_or_else(not_text));
            };
            let (event, value_line) = self.next()?;
            // A finding points at the key, which a nested value stands below.
            let value = key.with(self.value(event, value_line, depth + 1)?.content);
            if self.dialect != Dialect::Go && !keys.insert(name.to_owned()) {
                return Err(Unreadable::duplicate_key(line, name));
            }
            if !matches!(&key.content, Content::Bare(name) if name == "<<") {
                let name = match (self.dialect, &key.content) {
                    (Dialect::Go, Content::Bare(word)) => go_yaml::key(word),
                    _ => name.to_owned(),
                };
                entries.insert(name, value);
                continue;
            }
            if self.dialect == Dialect::Go {
                merged.extend(std::mem::take(&mut entries));
            }
            // Of several merged maps, the first wins.
            for inherited in value.items().iter().rev() {
                let not_a_map =
                    || Unreadable::new(line, "a merge key is not given a map", "Write `<<: *anchor`.");
                merged.extend(inherited.entries().ok_or_else(not_a_map)?.clone());
            }
        }
    }
}

fn scalar(text: String, style: ScalarStyle, tag: Option<&Tag>, dialect: Dialect) -> Content {
    if style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str") {
        Content::Text(text)
    } else if text.is_empty() && tag.is_none() && dialect != Dialect::Go {
        Content::Blank
    } else if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL") {
        Content::Null
    } else {
        Content::Bare(text)
    }
}

/// Whether the value means the same without its tag.
fn is_harmless(tag: &Tag) -> bool {
    tag.is_yaml_core_schema() && tag.suffix != "binary" || tag.suffix == "unsafe"
}

fn is_vaulted(tag: &Tag, value: &Content) -> bool {
    let is_encrypted =
        matches!(value, Content::Text(text) | Content::Bare(text) if text.contains("$ANSIBLE_VAULT"));
    tag.suffix.starts_with("vault") && is_encrypted
}
