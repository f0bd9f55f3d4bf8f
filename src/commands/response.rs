//! The one answer of every front end.

use serde::Serialize;

use super::Outcome;
use crate::finding::{Code, Finding, Report, Severity};
use crate::procedure::Failure;
use crate::render::{Remainder, Rendered};
use crate::resolve::Target;
use crate::types::{HostFacts, Version};

#[derive(Serialize)]
pub struct Response {
    pub ok: bool,
    pub kubernetes_version: Option<Version>,
    pub api_version: Option<String>,
    #[serde(flatten)]
    pub rendered: Rendered,
    /// Only `render` gives it, since the commands for a node see to these things themselves.
    #[serde(flatten)]
    pub remainder: Option<Remainder>,
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub node: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_facts: Option<HostFacts>,
    kubejoin_version: &'static str,
}

impl Response {
    pub fn new(made: Option<(Target, Rendered)>, report: Report) -> Self {
        let findings = report.finish();
        let ok = findings.iter().all(|finding| finding.severity != Severity::Error);
        let (target, rendered) = made.unzip();
        Self {
            ok,
            kubernetes_version: target.map(|target| target.version),
            api_version: target.map(|target| target.api.api_version()),
            rendered: rendered.filter(|_| ok).unwrap_or_default(),
            remainder: None,
            findings,
            node: None,
            host_facts: None,
            kubejoin_version: env!("CARGO_PKG_VERSION"),
        }
    }

    /// The response of a command about a node. `work` fills in the outcome as far as it gets.
    pub fn of_node(
        mut report: Report,
        work: impl FnOnce(&mut Outcome, &mut Report) -> Result<Option<(Target, Rendered)>, Failure>,
    ) -> Self {
        let mut outcome = Outcome::default();
        let made = work(&mut outcome, &mut report).unwrap_or_else(|failure| {
            report.add(failure.finding());
            None
        });
        if report.refuses() {
            // One reason to refuse is a token in a path.
            outcome
                .join_leftovers
                .iter_mut()
                .chain([&mut outcome.join_file])
                .for_each(|path| *path = report.secrets.hide(path));
        }
        let mut response = Self { node: Some(outcome), ..Self::new(made, report) };
        response
            .rendered
            .files
            .iter_mut()
            .filter(|file| file.sensitive)
            .for_each(|file| file.content.clear());
        response
    }

    pub fn exit_status(&self) -> u8 {
        let has = |is_it: fn(Code) -> bool| {
            self.findings.iter().any(|finding| finding.severity == Severity::Error && is_it(finding.code))
        };
        let is_past_refusal = self.node.iter().flat_map(|node| &node.run).any(|run| run.is_past_refusal);
        match self.ok {
            true => 0,
            false if has(Code::is_failure) => 3,
            false if has(|code| code == Code::IoFailure) => 2,
            false if is_past_refusal || self.node.as_ref().is_some_and(|node| node.is_assessed) => 3,
            false => 1,
        }
    }
}
