//! Tells which format a file has, and parses it.

use std::sync::Arc;

use super::{command_line, other_tools, placeholders, units};
use crate::document::{Document, Unreadable, Value};
use crate::finding::{Place, Source};
use crate::node::BANNER;
use crate::systemd::Argument;

pub struct InputFile {
    pub name: Option<Arc<str>>,
    /// Whether kubejoin wrote it.
    pub is_own: bool,
    /// The tool that it seems to be for, should it hold nothing that can be imported.
    pub seems: Option<&'static str>,
    pub format: Format,
}

pub enum Format {
    /// JSON or YAML.
    Objects(Vec<Value>),
    /// A systemd unit, a drop-in, or several as `systemctl cat` prints them.
    Unit(String),
    /// An environment file.
    Variables(command_line::Variables),
    Flags(Vec<Argument>),
    /// Text that import does not read, with a sentence on what it is, or an empty one.
    Unknown(&'static str),
}

impl InputFile {
    pub fn read(document: &Document<'_>) -> Result<Self, Unreadable> {
        // It may have been saved on Windows.
        let text = document.text()?.replace("\r\n", "\n").replace('\r', "\n");
        let name = document.name.clone();
        let seems = other_tools::of_text(&text);
        // YAML can hold a unit, a script or a flag file as a value.
        let format = if begins_as_yaml(&text) {
            None
        } else if seems.is_some() {
            Some(Format::Unknown(""))
        } else if let Some(description) = ansible_file(&text) {
            Some(Format::Unknown(description))
        } else {
            lines(&text, &name)?
        };
        let format = match format {
            Some(format) => format,
            None => {
                let objects = without_lists(&document.parse_inventory()?);
                command_line::listed_flags(&objects).map_or(Format::Objects(objects), Format::Flags)
            }
        };
        Ok(Self { name, is_own: text.contains(BANNER.trim_end()), seems, format })
    }

    pub fn objects(&self) -> &[Value] {
        if let Format::Objects(objects) = &self.format { objects } else { &[] }
    }

    pub fn display_name(&self) -> &str {
        self.name.as_deref().unwrap_or("the standard input")
    }

    pub fn place(&self) -> Place {
        Place { path: String::new(), source: source(&self.name, 1) }
    }
}

pub fn source(name: &Option<Arc<str>>, line: usize) -> Option<Source> {
    name.clone().map(|file| Source { file, line })
}

/// The lines that are neither blank nor a comment, each with its number.
pub fn content_lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with(['#', ';']))
}

fn begins_as_yaml(text: &str) -> bool {
    // A cloud's user data can begin with these.
    const MIME_HEADERS: [&str; 2] = ["Content-Type:", "MIME-Version:"];
    let first = content_lines(text).next().and_then(|(line, _)| line.split_whitespace().next());
    first.is_some_and(|word| {
        ["---", "-", "["].contains(&word)
            || ["[{", "[\""].iter().any(|start| word.starts_with(start))
            || word.starts_with('{') && !word.starts_with("{{") && !word.starts_with("{%")
            || word.ends_with(':') && !word.contains('=') && !MIME_HEADERS.contains(&word)
    })
}

/// What else stands in a Kubespray inventory's folder.
fn ansible_file(text: &str) -> Option<&'static str> {
    const GROUPS: [&str; 4] = ["[all]", "[all:vars]", "[kube_node]", "[kube-node]"];
    if text.starts_with("$ANSIBLE_VAULT") {
        Some("It is encrypted with Ansible Vault.")
    } else if content_lines(text).any(|(line, _)| GROUPS.contains(&line)) {
        Some("It is an Ansible inventory in INI form, whose variables import does not read.")
    } else {
        None
    }
}

/// One of the formats that hold the kubelet's command line.
fn lines(original: &str, name: &Option<Arc<str>>) -> Result<Option<Format>, Unreadable> {
    let text = placeholders::as_single_words(original);
    let format = if units::is_unit(&text) {
        if units::is_of_another_service(&text) {
            return Ok(Some(Format::Unknown(units::NOT_THE_KUBELETS)));
        }
        Some(Format::Unit(text))
    } else {
        let variables = command_line::environment(&text, name).map(Format::Variables);
        variables.or_else(|| command_line::bare_flags(&text, name).map(Format::Flags))
    };
    if format.is_some() {
        placeholders::refuse_statements(original)?;
    }
    Ok(format)
}

/// kubectl and kops print several objects as one list.
fn without_lists(documents: &[Value]) -> Vec<Value> {
    documents.iter().flat_map(|input| input.get("items").unwrap_or(input).items()).cloned().collect()
}
