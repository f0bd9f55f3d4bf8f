//! Ansible's protocol for binary modules: arguments in, and exactly one JSON object out.

use serde::Serialize;

use super::flags::{CONVERGE, LEAVE};
use super::module_arguments::Arguments;
use crate::commands::{self, Check, Options, Response, SyncNode};
use crate::document::{Document, LARGEST_INPUT, Map, Value};
use crate::execute::Silent;
use crate::finding::{Code, Finding, Place, Report, Severity, respelt};
use crate::request::OPTIONS;
use crate::system::System;
use crate::types::Version;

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
    /// Those of them that the request alone does not explain, which Ansible should show with the host.
    node_warnings: Vec<String>,
}

/// `None` if the input is not from Ansible.
pub fn answer(bytes: &[u8], stand_in: Option<&System>) -> Option<Answer> {
    let text = String::from_utf8_lossy(bytes);
    // Ansible's own keys come last, so in input that was cut at the limit they may be lost.
    if !text.contains(PREFIX) && !text.contains(WRAPPER) && bytes.len() <= LARGEST_INPUT {
        return None;
    }
    let mut report = Report::default();
    // The arguments file is temporary, so its name and lines would help nobody.
    let (response, arguments) = match (Document { name: None, bytes }).parse() {
        Ok(parsed) => {
            arguments(&parsed).map(|arguments| (run(arguments.clone(), stand_in, report), arguments))?
        }
        Err(unreadable) => {
            report.add(unreadable.finding(None));
            (refusal(report), Map::new())
        }
    };
    let lines =
        |severity| response.findings.iter().filter(move |finding| finding.severity == severity).map(line);
    let warnings: Vec<String> = lines(Severity::Warning).collect();
    Some(Answer {
        failed: !response.ok,
        msg: lines(Severity::Error).collect::<Vec<_>>().join("\n"),
        node_warnings: about_node(&warnings, arguments, response.kubernetes_version),
        warnings,
        response,
    })
}

/// The warnings that the same request does not get away from any node.
fn about_node(warnings: &[String], mut arguments: Map, version: Option<Version>) -> Vec<String> {
    if warnings.is_empty() {
        return Vec::new();
    }
    arguments.remove("host_facts");
    // The task's own arguments are no options.
    arguments.retain(|name, _| respelt(name, OPTIONS.iter().map(|option| option.name)).is_some());
    let mut report = Report::default();
    let request = Arguments { given: &mut arguments, report: &mut report }.request();
    let alone = commands::check(request, Check { version, upgrade_to: None, is_before_node: true }, report);
    let of_request: Vec<String> = alone.findings.iter().map(line).collect();
    warnings.iter().filter(|warning| !of_request.contains(warning)).cloned().collect()
}

fn arguments(input: &Value) -> Option<Map> {
    match input.entries()?.get(WRAPPER) {
        Some(wrapped) => Some(wrapped.entries().cloned().unwrap_or_default()),
        None => input.entries().filter(|entries| entries.keys().any(|key| key.starts_with(PREFIX))).cloned(),
    }
}

fn run(mut arguments: Map, stand_in: Option<&System>, mut report: Report) -> Response {
    let switch = |name: &str| arguments.get(name).and_then(Value::boolean).unwrap_or(false);
    let dry_run = switch("_ansible_check_mode");
    let diff = switch("_ansible_diff");
    arguments.retain(|key, _| !key.starts_with(PREFIX));
    let command = arguments.remove("_kubejoin_command");
    let mut taken = Arguments { given: &mut arguments, report: &mut report };
    let root = taken.path("root", "the path of a folder");
    if taken.report.refuses() {
        return refusal(report);
    }
    let options = Options { root: root.as_deref(), dry_run, diff, stand_in };
    let command = command.filter(|command| !command.is_null());
    match command.as_ref().map_or(Some("apply"), Value::word) {
        Some("facts") => commands::facts(options.root),
        Some("rollback") => commands::rollback(options, &mut Silent),
        Some("apply") => commands::apply(taken.request(), options, &mut Silent, report),
        Some("converge") => {
            let asked = taken.flags(&CONVERGE).converge(taken.variables());
            commands::converge(taken.request(), options, &asked, &mut Silent, report)
        }
        Some("status") => {
            let kubeconfig = taken.kubeconfig();
            commands::status(taken.request(), options, kubeconfig.as_deref(), report)
        }
        Some("sync_node") => {
            let kubeconfig = taken.kubeconfig();
            let machine_id = taken.text("machine_id", "the machine_id of worker_leave's result");
            let asked = SyncNode {
                kubeconfig: kubeconfig.as_deref(),
                deletes: taken.switch("delete", false),
                machine_id: machine_id.as_deref(),
            };
            commands::sync_node(taken.request(), options, &asked, &mut Silent, report)
        }
        Some("leave") => {
            let asked = taken.flags(&LEAVE);
            commands::leave(taken.request(), options, &asked.leave(), &mut Silent, report)
        }
        _ => {
            let message = format!(
                "This kubejoin has no module command {}.",
                command.map(|command| command.describe()).unwrap_or_default()
            );
            let help = "Use the binary and the collection of one release.";
            report.error(Code::InvalidOption, &Place::option("_kubejoin_command"), message, help);
            refusal(report)
        }
    }
}

fn refusal(report: Report) -> Response {
    Response::of_node(report, |_, _| Ok(None))
}

fn line(finding: &Finding) -> String {
    let place = if finding.path.is_empty() { String::new() } else { format!("{}: ", finding.path) };
    format!("{place}{} {} [{}]", finding.message, finding.help, finding.code.name())
}
