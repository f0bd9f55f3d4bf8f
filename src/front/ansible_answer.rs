//! A response with the keys that Ansible and the role read.

use serde::Serialize;

use super::module_arguments::Arguments;
use crate::commands::{self, Check, Response};
use crate::document::Map;
use crate::finding::{Code, Finding, Report, Severity, respelt};
use crate::request::OPTIONS;

/// Notes that only say how a request is carried out. They are worth reading once, when it changes the node.
const EXPLANATIONS: [Code; 6] = [
    Code::Advice,
    Code::FlagHasField,
    Code::NotChecked,
    Code::SentAsFlag,
    Code::Sized,
    Code::UpgradeNeedsPatches,
];

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub response: Response,
    failed: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    msg: String,
    warnings: Vec<String>,
    /// Those of them that the request alone does not explain, which Ansible should show with the host.
    node_warnings: Vec<String>,
    /// The notes that a play should show.
    notes: Vec<String>,
    /// Whether nothing was done, because the node is to be changed while no other is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_turn: bool,
}

impl Answer {
    /// `adapt` puts the findings in the caller's words.
    pub fn new(mut response: Response, arguments: Map, adapt: impl FnOnce(&mut Response)) -> Self {
        let is_about_node = about_node(&response, arguments);
        adapt(&mut response);
        let (mut errors, mut warnings, mut node_warnings, mut notes) = (vec![], vec![], vec![], vec![]);
        for (finding, is_about_node) in response.findings.iter().zip(is_about_node) {
            match finding.severity {
                Severity::Error => errors.push(line(finding)),
                Severity::Warning => warnings.push(line(finding)),
                Severity::Note if matters(finding, &response) => notes.push(line(finding)),
                Severity::Note => {}
            }
            if is_about_node {
                node_warnings.push(line(finding));
            }
        }
        let (failed, msg) = (!response.ok, errors.join("\n"));
        Self { response, failed, msg, warnings, node_warnings, notes, needs_turn: false }
    }
}

fn matters(note: &Finding, response: &Response) -> bool {
    let Some(node) = &response.node else { return false };
    // The administrator's task comes next, and does what the note asks for.
    if note.code == Code::NodeObjectUnchanged && node.run.as_ref().is_some_and(|run| run.needs_admin) {
        return false;
    }
    node.changed || !EXPLANATIONS.contains(&note.code)
}

/// For each finding, whether it is a warning that the same request does not get away from any node.
fn about_node(response: &Response, mut arguments: Map) -> Vec<bool> {
    let is_warning = |finding: &Finding| finding.severity == Severity::Warning;
    if !response.findings.iter().any(is_warning) {
        return vec![false; response.findings.len()];
    }
    arguments.remove("host_facts");
    // The task's own arguments are no options.
    arguments.retain(|name, _| respelt(name, OPTIONS.iter().map(|option| option.name)).is_some());
    let mut report = Report::default();
    let request = Arguments { given: &mut arguments, report: &mut report }.request();
    let asked = Check { version: response.kubernetes_version, upgrade_to: None, is_before_node: true };
    let of_request: Vec<String> = commands::check(request, asked, report).findings.iter().map(line).collect();
    let is_about_node = |finding: &Finding| is_warning(finding) && !of_request.contains(&line(finding));
    response.findings.iter().map(is_about_node).collect()
}

fn line(finding: &Finding) -> String {
    let place = if finding.path.is_empty() { String::new() } else { format!("{}: ", finding.path) };
    format!("{place}{} {} [{}]", finding.message, finding.help, finding.code.name())
}
