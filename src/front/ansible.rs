//! Ansible's protocol for binary modules: arguments in, and exactly one JSON object out.

use std::path::PathBuf;

use serde::Serialize;

use super::streams::Input;
use crate::apply::{Options, Outcome};
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::request::{Content, Document, LARGEST_INPUT, Layers, Map, Value};
use crate::response::Response;

const WRAPPER: &str = "ANSIBLE_MODULE_ARGS";
const PREFIX: &str = "_ansible_";

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub response: Response,
    failed: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    msg: String,
    warnings: Vec<String>,
}

/// `None` if the input is not from Ansible.
pub fn answer(input: &Input) -> Option<Answer> {
    let text = String::from_utf8_lossy(&input.bytes);
    // Ansible's own keys come last, so in input that was cut at the limit they may be lost.
    if !text.contains(PREFIX) && !text.contains(WRAPPER) && input.bytes.len() <= LARGEST_INPUT {
        return None;
    }
    let mut report = Report::default();
    // The arguments file is temporary, so its name and lines would help nobody.
    let response = match (Document { name: None, bytes: &input.bytes }).parse() {
        Ok(node) => run(arguments(&node)?, report),
        Err(unreadable) => {
            report.add(unreadable.finding(None));
            refusal(report)
        }
    };
    let lines =
        |severity| response.findings.iter().filter(move |finding| finding.severity == severity).map(line);
    Some(Answer {
        failed: !response.ok,
        msg: lines(Severity::Error).collect::<Vec<_>>().join("\n"),
        warnings: lines(Severity::Warning).collect(),
        response,
    })
}

fn arguments(input: &Value) -> Option<Map> {
    match input.entries()?.get(WRAPPER) {
        Some(wrapped) => Some(wrapped.entries().cloned().unwrap_or_default()),
        None => input.entries().filter(|entries| entries.keys().any(|key| key.starts_with(PREFIX))).cloned(),
    }
}

fn run(mut arguments: Map, mut report: Report) -> Response {
    let switch = |name: &str| arguments.get(name).and_then(Value::boolean).unwrap_or(false);
    let options = Options { dry_run: switch("_ansible_check_mode"), diff: switch("_ansible_diff") };
    arguments.retain(|key, _| !key.starts_with(PREFIX));
    let command = arguments.remove("_kubejoin_command");
    let root = match arguments.remove("root").filter(|root| !root.is_null()) {
        Some(root) if root.word().is_none() => {
            report.error(
                Code::InvalidOption,
                &Place::option("root"),
                format!("root is a path, not {}.", root.describe()),
                "Give a folder.",
            );
            return refusal(report);
        }
        root => root.as_ref().and_then(Value::word).filter(|root| !root.is_empty()).map(PathBuf::from),
    };
    match command.as_ref().and_then(Value::word) {
        Some("facts") => Response::facts(root.as_deref()),
        Some("rollback") => Response::rollback(root.as_deref(), options),
        _ => {
            let mut layers = Layers::default();
            layers.add(Content::Map(arguments).into(), &mut report);
            Response::apply(Some(layers), root.as_deref(), options, report)
        }
    }
}

fn refusal(report: Report) -> Response {
    let mut response = Response::new(None, report);
    response.node = Some(Outcome::default());
    response
}

fn line(finding: &Finding) -> String {
    let place = if finding.path.is_empty() { String::new() } else { format!("{}: ", finding.path) };
    format!("{place}{} {} [{}]", finding.message, finding.help, finding.code.name())
}
