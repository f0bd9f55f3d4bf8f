//! What the kubelet tells the cluster only when it first registers.

use serde::Deserialize;
use serde_json::Value as Json;

use super::record::Owned;
use crate::catalog::{field, flag};
use crate::finding::{Code, Place, Report};
use crate::host::{Root, certified_name};
use crate::resolve::{Effective, Worker, text_of};
use crate::types::Taint;

/// The node's name, from its certificate, else the flag, the record or the host name.
pub fn name(root: &Root, before: Effective<'_>, owned: &Owned) -> Option<String> {
    let flag = || Some(before.text(flag::HOSTNAME_OVERRIDE)).filter(|name| !name.is_empty());
    let host =
        || ["/proc/sys/kernel/hostname", "/etc/hostname"].iter().find_map(|path| root.read(path).ok()?);
    let name = certified_name(root).or_else(flag).or_else(|| owned.node_name.clone()).or_else(host)?;
    Some(name.trim().to_lowercase()).filter(|name| !name.is_empty())
}

pub fn check(name: Option<&str>, [before, after]: [Effective<'_>; 2], worker: &Worker, report: &mut Report) {
    if let Some((asked, name)) =
        worker.registration.name.as_ref().zip(name).filter(|(asked, name)| *asked.value != **name)
    {
        let message = format!(
            "The node has joined as {name}, and its credentials do not let it become {}.",
            asked.value
        );
        let help = format!(
            "Keep the name {name}. To rename it, drain and delete the Node, run `kubeadm reset`, and join again."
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
    let changes = |setting: &str, items: fn(Json) -> Vec<(String, String)>| {
        let [old, new] = [before, after].map(|live| items(live.get(setting)));
        let set = new.iter().filter(|item| !old.contains(item)).map(|(_, text)| text.clone());
        let removed = old
            .iter()
            .filter(|(key, _)| !new.iter().any(|(kept, _)| kept == key))
            .map(|(key, _)| format!("{key}-"));
        Some(set.chain(removed).collect::<Vec<_>>().join(" ")).filter(|words| !words.is_empty())
    };
    if let Some(words) = changes(flag::NODE_LABELS, labels) {
        warn(
            flag::NODE_LABELS,
            "node_labels",
            "its labels",
            format!("Run `kubectl label node {node} {words} --overwrite`."),
        );
    }
    if let Some(words) = changes(field::REGISTER_WITH_TAINTS, taints) {
        warn(
            field::REGISTER_WITH_TAINTS,
            "node_extra_taints",
            "its taints",
            format!("Run `kubectl taint node {node} {words} --overwrite`."),
        );
    }
    let [old, new] = [before, after].map(|live| live.text(field::PROVIDER_ID));
    if old != new {
        let help = match old.is_empty() {
            true => format!(
                "Run `kubectl patch node {node} -p '{{\"spec\":{{\"providerID\":{}}}}}'`.",
                Json::from(new)
            ),
            false => format!(
                "A Node's providerID cannot change. Drain the node, run `kubectl delete node {node}`, and restart the kubelet."
            ),
        };
        warn(field::PROVIDER_ID, "kubelet_extra_arguments.provider-id", "its provider-id", help);
    }
}

/// Each label as kubectl names it, and as kubectl sets it.
fn labels(labels: Json) -> Vec<(String, String)> {
    labels
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), format!("{key}={}", text_of(value))))
        .collect()
}

fn taints(taints: Json) -> Vec<(String, String)> {
    let taints = Vec::<Taint>::deserialize(&taints).unwrap_or_default();
    taints.iter().map(|taint| (format!("{}:{}", taint.key, taint.effect), taint.to_string())).collect()
}
