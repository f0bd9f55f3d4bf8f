//! What the kubelet tells the cluster only when it first registers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::catalog::{field, flag};
use crate::finding::{Code, Place, Report};
use crate::resolve::Worker;
use crate::settings::{Effective, text_of};
use crate::types::{Taint, shell_line};

/// `is_kept` says that this run goes on to change the Node itself.
pub fn check(
    name: Option<&str>,
    before: Effective<'_>,
    after: Effective<'_>,
    worker: &Worker,
    is_kept: bool,
    report: &mut Report,
) {
    if let Some((asked, name)) =
        worker.registration.name.as_ref().zip(name).filter(|(asked, name)| *asked.value != **name)
    {
        let message = format!(
            "The node has joined as {name}, and its credentials do not let it become {}.",
            asked.value
        );
        let help = format!(
            "Keep the name {name}. To rename it, run `kubejoin leave --yes`, delete the Node, and join again."
        );
        report.error(Code::NodeNameChanged, &asked.at, message, help).about("node_name");
    }
    let node = name.unwrap_or("NODE");
    let mut warn = |setting: &str, option: &str, what: &str, help: String| {
        let at =
            worker.settings.get(setting).map_or_else(|| Place::option(option), |setting| setting.at.clone());
        let message =
            format!("The kubelet sets {what} only when it registers, so a restart does not change the Node.");
        report.warn(Code::NodeObjectUnchanged, &at, message, help).about(setting).about(option);
    };
    let command = |verb: &str, setting: &str, items: fn(Json) -> BTreeMap<String, String>| {
        let [old, new] = [before, after].map(|live| items(live.get(setting)));
        let set = new.iter().filter(|(key, text)| old.get(*key) != Some(text)).map(|(_, text)| text.clone());
        let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| format!("{key}-"));
        let words = Some(shell_line(set.chain(removed))).filter(|words| !words.is_empty() && !is_kept)?;
        Some(format!("Run `kubectl {verb} node {} {words} --overwrite`.", shell_line([node])))
    };
    if let Some(help) = command("label", flag::NODE_LABELS, labels) {
        warn(flag::NODE_LABELS, "node_labels", "its labels", help);
    }
    if let Some(help) = command("taint", field::REGISTER_WITH_TAINTS, taints) {
        warn(field::REGISTER_WITH_TAINTS, "node_extra_taints", "its taints", help);
    }
    let [old, new] = [before, after].map(|live| live.text(field::PROVIDER_ID));
    if old != new {
        let help = match old.is_empty() {
            true => {
                let patch = serde_json::json!({"spec": {"providerID": new}}).to_string();
                format!("Run `{}`.", shell_line(["kubectl", "patch", "node", node, "-p", &patch]))
            }
            false => format!(
                "A Node's providerID cannot change. Drain the node, run `{}`, and restart the kubelet.",
                shell_line(["kubectl", "delete", "node", node])
            ),
        };
        warn(field::PROVIDER_ID, "kubelet_extra_arguments.provider-id", "its provider-id", help);
    }
}

/// Each label as kubectl names it, and as kubectl sets it.
fn labels(labels: Json) -> BTreeMap<String, String> {
    labels
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), format!("{key}={}", text_of(value))))
        .collect()
}

fn taints(taints: Json) -> BTreeMap<String, String> {
    let taints = Vec::<Taint>::deserialize(&taints).unwrap_or_default();
    taints.iter().map(|taint| (taint.identity(), taint.to_string())).collect()
}
