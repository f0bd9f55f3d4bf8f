//! The one answer of every front end, and the steps that lead to it.

use std::path::Path;

use serde::Serialize;

use crate::apply::{self, Options, Outcome};
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::host::{self, IoFailure, Root};
use crate::render::{self, Rendered};
use crate::request::{Layers, Request};
use crate::resolve::{Target, Worker};
use crate::types::{HostFacts, Version};
use crate::validate;

#[derive(Serialize)]
pub struct Response {
    pub ok: bool,
    pub kubernetes_version: Option<Version>,
    pub api_version: Option<String>,
    #[serde(flatten)]
    pub rendered: Rendered,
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
            findings,
            node: None,
            host_facts: None,
            kubejoin_version: env!("CARGO_PKG_VERSION"),
        }
    }

    /// `layers` is `None` where a file could not be read, which `report` then says.
    pub fn render(layers: Option<Layers>, mut report: Report) -> Self {
        let request = layers.map(|layers| Request::read(layers, &mut report));
        Self::new(request.and_then(|request| judge(&request, &mut report)), report)
    }

    pub fn apply(layers: Option<Layers>, root: Option<&Path>, options: Options, report: Report) -> Self {
        let mut response =
            Self::on_node(Root::new_or_missing(root), report, |root, outcome, report| match layers {
                Some(layers) => apply::apply(root, Request::read(layers, report), options, outcome, report),
                None => Ok(None),
            });
        response
            .rendered
            .files
            .iter_mut()
            .filter(|file| file.sensitive)
            .for_each(|file| file.content.clear());
        response
    }

    pub fn rollback(root: Option<&Path>, options: Options) -> Self {
        Self::on_node(Root::new(root), Report::default(), |root, outcome, report| {
            apply::rollback(root, options, outcome, report).map(|()| None)
        })
    }

    pub fn facts(root: Option<&Path>) -> Self {
        let mut host_facts = None;
        let response = Self::on_node(Root::new(root), Report::default(), |root, outcome, _| {
            host_facts = Some(host::gather(root, HostFacts::default()));
            *outcome = apply::inspect(root)?;
            Ok(None)
        });
        Self { host_facts, ..response }
    }

    fn on_node(
        root: Result<Root, IoFailure>,
        mut report: Report,
        work: impl FnOnce(&Root, &mut Outcome, &mut Report) -> Result<Option<(Target, Rendered)>, IoFailure>,
    ) -> Self {
        let mut outcome = Outcome::default();
        let made = root.and_then(|root| work(&root, &mut outcome, &mut report));
        let made = made.unwrap_or_else(|failure| {
            report_failure(&failure, &mut report);
            None
        });
        Self { node: Some(outcome), ..Self::new(made, report) }
    }

    pub fn exit_status(&self) -> u8 {
        if self.findings.iter().any(|finding| finding.code == Code::IoFailure) {
            2
        } else {
            u8::from(!self.ok)
        }
    }
}

/// Every check, and the files, with nothing read from the node.
pub fn judge(request: &Request, report: &mut Report) -> Option<(Target, Rendered)> {
    let worker = Worker::resolve(request, report)?;
    validate::worker(&worker, None, report);
    Some((worker.target, render::files(&worker, report)))
}

pub fn report_failure(failure: &IoFailure, report: &mut Report) {
    let help = match failure.cause.kind() {
        std::io::ErrorKind::PermissionDenied => "Run as a user who may, which on a node is root.",
        _ => "Fix the cause and run again. No file is half written.",
    };
    report.error(Code::IoFailure, &Place::default(), failure.to_string(), help);
}
