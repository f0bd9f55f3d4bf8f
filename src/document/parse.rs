//! The bytes of one file, and reading them as JSON or YAML.

use std::borrow::Cow;
use std::sync::Arc;

use super::limits::{Budget, LARGEST_INPUT};
use super::{Value, go_yaml, json, yaml};
use crate::finding::{Code, Finding, Place, Severity, Source};
use crate::types::quoted;

pub struct Document<'a> {
    /// What findings call the file. Without a name, they carry no source.
    pub name: Option<Arc<str>>,
    pub bytes: &'a [u8],
}

/// Whose rules hold where YAML readers differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Keys stay as typed, and a duplicate is refused.
    Request,
    /// Like `Request`, but a value that Ansible's vault has encrypted is read as its text.
    Inventory,
    /// Keys are retyped, and a later key or merge replaces an earlier one.
    Go,
}

/// Why a file cannot be read. It never quotes a value, which could be a token.
#[derive(Debug)]
pub struct Unreadable {
    code: Code,
    line: usize,
    problem: String,
    remedy: &'static str,
}

impl Unreadable {
    pub fn new(line: usize, problem: &str, remedy: &'static str) -> Self {
        Self { code: Code::InvalidSyntax, line, problem: problem.to_owned(), remedy }
    }

    pub(super) fn past_limit(line: usize, excess: &str) -> Self {
        let remedy = "No real request comes near this limit. Check that this is the right file.";
        Self { code: Code::LimitExceeded, ..Self::new(line, &format!("the input {excess}"), remedy) }
    }

    pub(super) fn duplicate_key(line: usize, key: &str) -> Self {
        let problem = format!("duplicate key {}, which this map has already", quoted(key));
        Self::new(line, &problem, "Keep one of the two. To override a value, put it in a later file.")
    }

    /// For a document that is one line of a longer input.
    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn problem(&self) -> &str {
        &self.problem
    }

    pub fn finding(&self, file: Option<&Arc<str>>) -> Finding {
        let source = file.map(|file| Source { file: file.clone(), line: self.line });
        let message = format!("On line {}: {}.", self.line, self.problem);
        Finding::new(
            Severity::Error,
            self.code,
            &Place { path: String::new(), source },
            message,
            self.remedy.into(),
        )
    }
}

impl Document<'_> {
    /// The text, from UTF-8 or from UTF-16 with a byte order mark.
    pub fn text(&self) -> Result<Cow<'_, str>, Unreadable> {
        if self.bytes.len() > LARGEST_INPUT {
            return Err(Unreadable::past_limit(
                1,
                &format!("is larger than the limit of {} MiB", LARGEST_INPUT >> 20),
            ));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(self.bytes);
        let unreadable = if malformed {
            text.find(['\0', char::REPLACEMENT_CHARACTER]).or(Some(text.len()))
        } else {
            text.find('\0')
        };
        match unreadable {
            Some(at) => Err(Unreadable::new(
                1 + text[..at].matches('\n').count(),
                "the encoding is neither UTF-8 nor UTF-16 with a byte order mark",
                "Save the file as UTF-8.",
            )),
            None => Ok(text),
        }
    }

    /// Every document in the file that is not empty.
    pub fn parse_all(&self) -> Result<Vec<Value>, Unreadable> {
        parse(&self.text()?, self.name.as_ref(), Dialect::Request, &Budget::for_file)
            .map(|found| found.into_iter().map(|(_, input)| input).collect())
    }

    /// Like `parse_all`, for a file that may have `!vault` values.
    pub fn parse_inventory(&self) -> Result<Vec<Value>, Unreadable> {
        parse(&self.text()?, self.name.as_ref(), Dialect::Inventory, &Budget::for_file)
            .map(|found| found.into_iter().map(|(_, input)| input).collect())
    }

    /// Every document in the file that is not empty, as the kubelet and kubeadm read it.
    pub fn parse_as_go(&self) -> Result<Vec<Value>, Unreadable> {
        let found = parse(&self.text()?, self.name.as_ref(), Dialect::Go, &Budget::for_file)?;
        found.into_iter().map(|(line, mut value)| go_yaml::retype(&mut value, line).map(|()| value)).collect()
    }

    /// The one map that the file holds.
    pub fn parse(&self) -> Result<Value, Unreadable> {
        const EXPECTED: &str = "A request is one map of options, such as `kubernetes_version: ...`.";
        let mut found =
            parse(&self.text()?, self.name.as_ref(), Dialect::Request, &Budget::for_file)?.into_iter();
        match (found.next(), found.next()) {
            (None, _) => Err(Unreadable::new(1, "the input is empty", EXPECTED)),
            (_, Some((line, _))) => Err(Unreadable::new(
                line,
                "a second YAML document begins, and several documents are ambiguous",
                "Put each layer in its own file. For kubeadm's or another tool's files, run `kubejoin import`.",
            )),
            (Some((line, input)), _) if input.entries().is_none() => {
                Err(Unreadable::new(line, "the input is not a map (a JSON object)", EXPECTED))
            }
            (Some((_, input)), _) => Ok(input),
        }
    }
}

/// The text without its byte order mark. What is not valid in its encoding is replaced.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// JSON or YAML that stands inside a string.
pub(super) fn embedded(text: &str) -> Option<Value> {
    let mut found = parse(text, None, Dialect::Request, &|| Budget::for_embedded(text)).ok()?;
    let (_, input) = found.pop()?;
    if found.is_empty() { Some(input) } else { None }
}

/// Each document with its first line. JSON is tried first, since YAML lacks its surrogate escapes.
fn parse(
    text: &str,
    file: Option<&Arc<str>>,
    dialect: Dialect,
    budget: &dyn Fn() -> Budget,
) -> Result<Vec<(usize, Value)>, Unreadable> {
    match json::parse(text, file, dialect, budget()) {
        Some(input) => Ok(vec![(1, input?)]),
        None => yaml::parse(text, file, dialect, budget()),
    }
}
