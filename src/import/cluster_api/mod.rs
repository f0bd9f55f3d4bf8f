//! Cluster API's KubeadmConfig and KubeadmConfigTemplate, and the objects that say which release they are for.

mod files;
mod machines;
mod runtime_files;

use super::draft::Draft;
use super::groups::{Group, UNNAMED};
use super::{api_group, kind_of, kubeadm, leave_out_object, value_at, word_at};
use crate::catalog::Tool;
use crate::document::Value;

const CONFIGS: [&str; 2] = ["KubeadmConfig", "KubeadmConfigTemplate"];
const MACHINES: [&str; 4] = ["Machine", "MachineDeployment", "MachinePool", "MachineSet"];

pub fn is_object(object: &Value) -> bool {
    api_group(object).is_some_and(|group| group.ends_with("cluster.x-k8s.io"))
        || kind_of(object).is_some_and(|kind| CONFIGS.contains(&kind))
}

/// The spec of an object of one of these kinds, or of its template, with the path to it.
fn spec_of<'a>(object: &'a Value, kinds: &[&str]) -> Option<(&'a Value, &'static str)> {
    kind_of(object).filter(|kind| kinds.contains(kind))?;
    let path = if value_at(object, "spec.template").is_some() { "spec.template.spec" } else { "spec" };
    Some((value_at(object, path)?, path))
}

/// The name of a worker's config.
pub fn group(object: &Value) -> Option<&str> {
    kind_of(object).filter(|kind| CONFIGS.contains(kind))?;
    // A config that sets nothing has no spec.
    let in_spec = |path: &str| value_at(spec_of(object, &CONFIGS)?.0, path);
    let labels = value_at(object, "metadata.labels").and_then(Value::entries);
    let is_control_plane = in_spec("joinConfiguration.controlPlane").is_some()
        || labels.is_some_and(|labels| labels.contains_key("cluster.x-k8s.io/control-plane"))
        || in_spec("initConfiguration").is_some() && in_spec("joinConfiguration").is_none();
    (!is_control_plane).then(|| word_at(object, "metadata.name").unwrap_or(UNNAMED))
}

fn config_of_machines(object: &Value) -> Option<&str> {
    word_at(spec_of(object, &MACHINES)?.0, "bootstrap.configRef.name")
}

/// The config that the MachineDeployment, or its like, of this name uses.
pub fn group_of_machines<'a>(objects: &[&'a Value], name: &str) -> Option<&'a str> {
    let mut named = objects.iter().filter(|object| word_at(object, "metadata.name") == Some(name));
    named.find_map(|object| config_of_machines(object))
}

/// Whether the input has a worker's config. Then the cluster's other objects may stand in files of their own.
pub fn read(object: &Value, objects: &[&Value], chosen: Option<&Group<'_>>, draft: &mut Draft<'_>) -> bool {
    let Some(chosen) = chosen else { return false };
    let kind = kind_of(object).unwrap_or_default();
    if group(object).is_some() {
        draft.tools.insert(Tool::ClusterApi);
        if let Some((spec, path)) = spec_of(object, &CONFIGS) {
            config(spec, path, draft);
        }
        machines::read(objects, chosen, draft);
    } else if CONFIGS.contains(&kind) {
        let name = word_at(object, "metadata.name").unwrap_or(UNNAMED);
        draft.leave_out(&object.at(format!("The config {name}")), "it is for a control-plane node");
    } else if kind == "ClusterClass" && value_at(object, "spec.patches").is_some() {
        let at = object.at("What the ClusterClass's patches set");
        draft.leave_out(&at, "only Cluster API can work it out; import the template that it has made");
    } else if config_of_machines(object).is_none() {
        if ["Cluster", "KubeadmControlPlane"].contains(&kind) {
            for path in ["spec.topology.version", "spec.version"] {
                value_at(object, path).inspect(|version| draft.cluster_release(version, path));
            }
        }
        leave_out_object(object, draft);
    }
    true
}

fn config(spec: &Value, path: &str, draft: &mut Draft<'_>) {
    // The join says which files the kubelet reads, so it comes first.
    if let Some(join) = spec.get("joinConfiguration") {
        kubeadm::join(join, &format!("{path}.joinConfiguration."), draft);
    }
    let mut others = Vec::new();
    for (key, _) in spec.entries().into_iter().flatten().filter(|(_, input)| !input.is_null()) {
        match key.as_str() {
            "files" => others.extend(runtime_files::read(&files::read(spec, draft), draft)),
            // `format` is how the bootstrap data is written, which the API server fills in.
            "format" | "joinConfiguration" => {}
            _ => others.push(format!("{path}.{key}")),
        }
    }
    draft.pass_over(others.iter().map(String::as_str));
}
