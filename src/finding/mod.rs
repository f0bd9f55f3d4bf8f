//! What kubejoin has to say about a request, and where in the request it applies.

mod code;
mod report;
mod spelling;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

pub use code::Code;
pub use report::{Report, Waivers};
pub use spelling::{listed, nearest, respelt, same_name};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The kubelet or the join would stop, or a setting would be lost. Nothing is written.
    Error,
    /// It works, but perhaps not as meant.
    Warning,
    /// Worth knowing.
    Note,
}

/// The line of a file that gave a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Source {
    pub file: Arc<str>,
    pub line: usize,
}

impl Source {
    pub fn new(file: &str, line: usize) -> Self {
        Self { file: file.into(), line }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, line {}", self.file, self.line)
    }
}

/// A line of a file on the node.
impl From<Source> for Place {
    fn from(source: Source) -> Self {
        Self { path: String::new(), source: Some(source) }
    }
}

/// Where in the request something was given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Such as `kubelet_extra_config.maxPods`. Empty for the request as a whole.
    pub path: String,
    pub source: Option<Source>,
}

impl Place {
    /// An option that was not given, or whose line does not matter.
    pub fn option(path: &str) -> Self {
        Self { path: path.to_owned(), source: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.path)
    }
}

/// A value that remembers where it was given.
#[derive(Clone, Debug)]
pub struct Given<T> {
    pub value: T,
    pub at: Place,
}

impl<T> Given<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Given<U> {
        Given { value: convert(self.value), at: self.at }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub path: String,
    pub message: String,
    pub help: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// In an upgrade's findings, the first release in which it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_version: Option<String>,
    /// The names by which `allow` can refer to it, besides its path.
    #[serde(skip)]
    names: Vec<String>,
    /// What a warning would stop, unless a later task fixes its cause first.
    #[serde(skip)]
    stops: Option<Stops>,
    /// The kubelet settings that it rests on.
    #[serde(skip)]
    causes: Vec<&'static str>,
    /// Whether this run would bring the fault in, so that the node does not have it yet.
    #[serde(skip)]
    is_new: bool,
    #[serde(skip)]
    can_be_allowed: bool,
    /// What the node knows and this run does not, with which the error might not arise.
    #[serde(skip)]
    lacks: Option<Lacks>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lacks {
    HostFact,
    ClusterConfig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stops {
    Join,
    /// Any start of the kubelet, so a join too.
    Kubelet,
    /// The kubelet runs, and its pods do not.
    Pods,
    /// The node works until it reboots.
    NextBoot,
    /// The kubelet takes a requested value, which then does nothing.
    Setting,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, at: &Place, message: String, help: String) -> Self {
        Self {
            severity,
            code,
            path: at.path.clone(),
            message,
            help,
            source: at.source.clone(),
            from_version: None,
            names: Vec::new(),
            stops: None,
            causes: Vec::new(),
            is_new: false,
            can_be_allowed: code.can_be_allowed(),
            lacks: None,
        }
    }

    /// Keeps this error an error, even if `allow` waives others with its code.
    pub fn never_allow(&mut self) -> &mut Self {
        self.can_be_allowed = false;
        self
    }

    pub fn stops(&mut self, what: Stops) -> &mut Self {
        self.stops = Some(what);
        self
    }

    /// For a fault that may be gone by the time it matters, so that no run is refused for it.
    pub fn make_note(&mut self) {
        self.severity = Severity::Note;
        self.stops = None;
        self.causes.clear();
        self.is_new = false;
    }

    /// A run that changes one of these settings brings the fault in.
    pub fn caused_by(&mut self, settings: &[&'static str]) -> &mut Self {
        self.causes.extend(settings);
        self
    }

    /// For a fault that this run brings in by something else than a kubelet setting.
    pub fn brought_in(&mut self) -> &mut Self {
        self.is_new = true;
        self
    }

    /// The requested settings of which it says that they do nothing.
    pub fn idle_settings(&self) -> &[&'static str] {
        if self.stops == Some(Stops::Setting) { &self.causes } else { &[] }
    }

    pub fn lacks(&mut self, what: Lacks) -> &mut Self {
        self.lacks = Some(what);
        self
    }

    /// Lets `allow` refer to this finding by the name of a field, flag or gate.
    pub fn about(&mut self, name: &str) -> &mut Self {
        self.names.push(name.trim_start_matches('-').to_owned());
        self
    }
}
