//! What the machines that use a config add to it: their release, and their Nodes' taints and labels.

use super::{MACHINES, config_of_machines, spec_of};
use crate::document::{Content, Map, Value};
use crate::import::draft::Draft;
use crate::import::groups::Group;
use crate::import::{labels, value_at, word_at};

/// Cluster API copies a Machine's labels in these domains to its Node.
const NODE_LABEL_DOMAINS: [&str; 3] =
    ["node-role.kubernetes.io", "node-restriction.kubernetes.io", "node.cluster.x-k8s.io"];

pub fn read(objects: &[&Value], chosen: &Group<'_>, draft: &mut Draft<'_>) {
    let mut sets: Vec<&Value> =
        objects.iter().copied().filter(|object| config_of_machines(object) == Some(chosen.name)).collect();
    let is_asked =
        |object: &&Value| chosen.asked.is_some() && word_at(object, "metadata.name") == chosen.asked;
    if sets.iter().any(is_asked) {
        sets.retain(is_asked);
    }
    let versions = sets.iter().filter_map(|set| in_spec(set, "version").map(Some));
    if let Some(version) = shared(versions.collect(), "version", "releases", draft) {
        draft.option("kubernetes_version", &version, "The machines' version");
    }
    let taints = sets.iter().map(|set| in_spec(set, "taints"));
    if let Some(taints) = shared(taints.collect(), "list of taints", "kinds", draft) {
        taints.items().iter().for_each(|item| taint(item, draft));
    }
    let labels = sets.iter().map(|set| node_labels(set));
    if let Some(labels) = shared(labels.collect(), "set of labels", "kinds", draft) {
        labels::read(&labels, "The machines' labels", draft);
    }
}

fn in_spec(set: &Value, key: &str) -> Option<Value> {
    spec_of(set, &MACHINES)?.0.get(key).cloned()
}

/// The value that every set of machines has. If they differ, it is left out.
fn shared(values: Vec<Option<Value>>, what: &str, differences: &str, draft: &mut Draft<'_>) -> Option<Value> {
    let first = values.iter().flatten().next()?;
    if values.iter().all(|value| value.as_ref().map(Value::to_json) == Some(first.to_json())) {
        return Some(first.clone());
    }
    let reason =
        format!("machines of several {differences} use this config; give the name of one set to --group");
    draft.leave_out(&first.at(format!("The machines' {what}")), &reason);
    None
}

fn taint(item: &Value, draft: &mut Draft<'_>) {
    let mut parts = item.entries().cloned().unwrap_or_default();
    let is_set_once = parts.remove("propagation").is_some_and(|when| when.word() == Some("OnInitialization"));
    let option = if is_set_once { "node_startup_taints" } else { "node_extra_taints" };
    let list = item.with(Content::List(vec![item.with(Content::Map(parts))]));
    draft.option(option, &list, "The machines' taints");
}

fn node_labels(set: &Value) -> Option<Value> {
    let metadata =
        value_at(set, "spec.template").map_or(set.get("metadata"), |template| template.get("metadata"));
    let labels = metadata?.get("labels")?;
    let mut of_node: Map = labels.entries()?.clone();
    of_node.retain(|key, _| {
        let domain = key.split('/').next().unwrap_or_default();
        NODE_LABEL_DOMAINS.iter().any(|known| domain == *known || domain.ends_with(&format!(".{known}")))
    });
    if of_node.is_empty() { None } else { Some(labels.with(Content::Map(of_node))) }
}
