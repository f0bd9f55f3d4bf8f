//! Checks the output of a user's template: against the API, and against what the request needs.

use serde_json::Value as Json;

use super::sandbox::{self, Failure};
use super::variables::Variables;
use crate::catalog::{Api, FieldKind, JOIN_FIELDS};
use crate::document::{Content, Document, Value};
use crate::finding::{Code, Given, Place, Report};
use crate::settings::{is_empty, same_durations};
use crate::suggest;
use crate::types::{Duration, Invalid, NodeName, Token, quoted};

const ARGUMENTS: &str = "nodeRegistration.kubeletExtraArgs";
/// What a template may not leave out, whatever `allow` says.
const VITAL: [&str; 5] = [ARGUMENTS, "nodeRegistration.taints", "patches", "apiVersion", "kind"];
const CA_HASHES: [&str; 2] = ["discovery.bootstrapToken.caCertHashes", "discoveryTokenCACertHashes"];
const QUOTING: &str = "Each {{ value }} is quoted for you, so put no quotes or other text around it.";

/// The template's output. `built_in` is what the request gives without it.
pub fn render(
    template: &Given<String>,
    variables: &Variables<'_>,
    built_in: &str,
    api: &Api,
    report: &mut Report,
) -> String {
    let Some(outcome) = run(template, variables, report) else { return String::new() };
    let mut judge = Validator { api, at: &template.at, report };
    let output = match outcome {
        Ok(output) => output,
        Err(Failure::Broken(problem, line)) => {
            let line = line.map(|line| format!(" on its line {line}")).unwrap_or_default();
            judge.refuse(
                format!("The template fails{line}: {problem}."),
                "Fix it. The manual's page on templates lists the variables.",
            );
            return String::new();
        }
        Err(Failure::PastLimit) => {
            let message = "The template is past the limit on its work (fuel), memory or output.";
            judge.report.error(
                Code::LimitExceeded,
                &template.at,
                message,
                "Look for a loop or a repetition that is far too long.",
            );
            return String::new();
        }
    };
    let parse = |text: &str| Document { name: None, bytes: text.as_bytes() }.parse_all();
    match (parse(&output).as_deref(), parse(built_in).as_deref()) {
        (Ok([document]), Ok([expected])) if document.entries().is_some() => {
            judge.fields(document, "");
            judge.discovery(&document.to_json());
            judge.carries(&comparable(document), &comparable(expected), "");
        }
        (Err(unreadable), _) => {
            judge.refuse(format!("The template's output is not YAML. {}", unreadable.finding(None).message), QUOTING);
        }
        _ => judge.refuse(
            "The template's output is not one JoinConfiguration. `kubeadm join` ignores any other document, a KubeletConfiguration too.".into(),
            "Write one document, and put kubelet settings in kubelet_extra_config.",
        ),
    }
    output
}

/// `None` if the sandbox cannot start, and the request does not allow running without it.
fn run(
    template: &Given<String>,
    variables: &Variables<'_>,
    report: &mut Report,
) -> Option<Result<String, Failure>> {
    let variables = serde_json::to_value(variables).unwrap_or_default();
    let cause = match sandbox::run(&template.value, &variables) {
        Ok(outcome) => return Some(outcome),
        Err(cause) => cause,
    };
    report.error(
        Code::TemplateNotIsolated,
        &template.at,
        format!("The sandbox that limits the template's time and memory could not start: {cause}."),
        "kubejoin must be able to run its own binary. With template-not-isolated in allow, a template that you trust runs without those limits.",
    );
    (!report.refuses_at(&template.at.path)).then(|| sandbox::in_process(&template.value, &variables))
}

struct Validator<'a> {
    api: &'a Api,
    at: &'a Place,
    report: &'a mut Report,
}

impl Validator<'_> {
    fn refuse(&mut self, message: String, help: &str) {
        self.report.error(Code::InvalidTemplate, self.at, message, help);
    }

    /// No message quotes a value, since a template can put the token anywhere.
    fn fields(&mut self, object: &Value, prefix: &str) {
        for (key, entry) in object.entries().into_iter().flatten() {
            let path = format!("{prefix}{key}");
            let Some(kind) = self.api.field(&path).filter(|_| !key.contains('.')) else {
                let known = JOIN_FIELDS.iter().filter(|field| field.apis.contains(&self.api.name));
                let siblings = known
                    .filter_map(|field| field.path.strip_prefix(prefix))
                    .filter(|key| !key.contains('.'));
                let help = if key == "controlPlane" {
                    "Remove it: it asks for a control-plane node.".to_owned()
                } else {
                    suggest::among(key, siblings)
                };
                self.refuse(
                    format!(
                        "The template writes {}, which a worker's {} does not have.",
                        quoted(&path),
                        self.api.name
                    ),
                    &help,
                );
                continue;
            };
            if !entry.is_null() && !fits(entry, kind) {
                self.refuse(
                    format!("In the template's output, {path} is not {}.", kind.description()),
                    "Fix it; text that looks like a number or a boolean needs quotes.",
                );
            } else if let Err(invalid) = well_formed(&path, entry.text().unwrap_or_default()) {
                self.refuse(
                    format!("In the template's output, {path} is malformed."),
                    &format!("{} {QUOTING}", invalid.remedy),
                );
            } else if kind == FieldKind::Object {
                self.fields(entry, &format!("{path}."));
            } else if kind == FieldKind::ObjectList {
                entry.items().iter().for_each(|item| self.fields(item, &format!("{path}[].")));
            }
        }
    }

    fn discovery(&mut self, output: &Json) {
        let has = |paths: &[&str]| {
            paths.iter().any(|path| output.pointer(path).is_some_and(|value| !is_empty(value)))
        };
        let has_token = has(&["/discovery/bootstrapToken/token", "/discoveryToken", "/token"])
            && has(&["/discovery/bootstrapToken/apiServerEndpoint", "/discoveryTokenAPIServers"])
            && has(&[
                "/discovery/bootstrapToken/caCertHashes",
                "/discovery/bootstrapToken/unsafeSkipCAVerification",
                "/discoveryTokenCACertHashes",
                "/discoveryTokenUnsafeSkipCAVerification",
            ]);
        if has_token == has(&["/discovery/file/kubeConfigPath", "/discoveryFile"]) {
            let help = "Write either a token with an address and a CA hash, or a discovery file.";
            self.refuse(
                "The template's output does not have exactly one whole discovery method.".into(),
                help,
            );
        }
    }

    /// What the built-in template would have written must be there too.
    fn carries(&mut self, output: &Json, expected: &Json, prefix: &str) {
        for (key, wanted) in expected.as_object().into_iter().flatten() {
            let (path, found) = (format!("{prefix}{key}"), &output[key]);
            let holds = match (wanted, found) {
                (Json::Object(_), _) => {
                    self.carries(found, wanted, &format!("{path}."));
                    continue;
                }
                (Json::Array(wanted), Json::Array(found)) => wanted.iter().all(|item| found.contains(item)),
                // kubeadm copies the discovery token.
                _ if found.is_null() && key == "tlsBootstrapToken" => {
                    [&output["bootstrapToken"]["token"], &output["token"]].contains(&wanted)
                }
                _ => same_durations(wanted, found) || key == "discoveryToken" && output["token"] == *wanted,
            };
            if holds {
                continue;
            }
            let verb = if found.is_null() { "leaves out" } else { "has another value for" };
            let message = format!("The template's output {verb} {path}, which the request gives.");
            const HELP: &str = "Write it from the template's variables, as the built-in template does.";
            if CA_HASHES.contains(&path.as_str()) {
                self.refuse(
                    message,
                    &format!("Without the CA hash the node cannot tell its own cluster. {HELP}"),
                );
            } else if VITAL.iter().any(|vital| path.starts_with(vital)) {
                self.refuse(message, HELP);
            } else {
                self.report.error(Code::NoEffect, self.at, message, HELP).about(&path);
            }
        }
    }
}

/// Whether Go reads the value as this kind.
fn fits(node: &Value, kind: FieldKind) -> bool {
    match (&node.content, kind) {
        (Content::Map(_), FieldKind::Object) => true,
        (Content::Map(entries), _) => {
            kind.entry().is_some_and(|kind| entries.values().all(|entry| fits(entry, kind)))
        }
        (Content::List(items), FieldKind::ObjectList) => {
            items.iter().all(|item| fits(item, FieldKind::Object))
        }
        (Content::List(items), _) => {
            kind.item().is_some_and(|kind| items.iter().all(|item| fits(item, kind)))
        }
        (Content::Bare(_), FieldKind::Bool) => node.boolean().is_some() && node.float().is_none(),
        (Content::Bare(_), FieldKind::Int32) => node.integer().is_some(),
        (_, FieldKind::Duration) => node.text().is_some_and(|text| text.parse::<Duration>().is_ok()),
        (Content::Bare(word), FieldKind::String | FieldKind::Timestamp) => {
            node.float().is_none()
                && node.integer().is_none()
                && (node.boolean().is_none() || ["t", "f"].contains(&word.to_lowercase().as_str()))
        }
        (Content::Text(_), FieldKind::String | FieldKind::Timestamp) => true,
        _ => false,
    }
}

fn well_formed(path: &str, text: &str) -> Result<(), Invalid> {
    let hidden = |_| Invalid::new("", "Give a DNS name.");
    match path {
        _ if text.is_empty() => Ok(()),
        "nodeRegistration.name" => text.parse::<NodeName>().map(drop).map_err(hidden),
        _ if path.ends_with("oken") => text.parse::<Token>().map(drop),
        _ => Ok(()),
    }
}

/// The document with its flags as a map in every API, and no empty taint value.
fn comparable(document: &Value) -> Json {
    let mut json = document.to_json();
    if let Some(Json::Array(taints)) = json.pointer_mut("/nodeRegistration/taints") {
        taints
            .iter_mut()
            .filter_map(Json::as_object_mut)
            .for_each(|taint| taint.retain(|_, part| !part.is_null() && part != ""));
    }
    if let Some(arguments) = json.pointer_mut("/nodeRegistration/kubeletExtraArgs")
        && let Some(list) = arguments.as_array()
    {
        let mut by_name = std::collections::BTreeMap::<String, Vec<Json>>::new();
        for flag in list {
            by_name
                .entry(flag["name"].as_str().unwrap_or_default().to_owned())
                .or_default()
                .push(flag["value"].clone());
        }
        *arguments = Json::Object(by_name.into_iter().map(|(name, values)| (name, values.into())).collect());
    }
    json
}
