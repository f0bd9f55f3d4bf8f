//! Cluster API's KubeadmConfig and KubeadmConfigTemplate, and the objects that say which release they are for.

use super::draft::Draft;
use super::groups::{Group, UNNAMED};
use super::{api_group, config_map, kind_of, kubeadm, leave_out_object, value_at, word_at};
use crate::document::Value;
use crate::files::paths;

const CONFIGS: [&str; 2] = ["KubeadmConfig", "KubeadmConfigTemplate"];
const MACHINES: [&str; 4] = ["Machine", "MachineDeployment", "MachinePool", "MachineSet"];

pub fn is_object(object: &Value) -> bool {
    api_group(object).is_some_and(|group| group.ends_with("cluster.x-k8s.io"))
        || kind_of(object).is_some_and(|kind| CONFIGS.contains(&kind))
}

/// The spec of an object of one of these kinds, or of its template, with the path to it.
fn spec_of<'a>(object: &'a Value, kinds: &[&str]) -> Option<(&'a Value, &'static str)> {
    kind_of(object).filter(|kind| kinds.contains(kind))?;
    ["spec.template.spec", "spec"].into_iter().find_map(|path| Some((value_at(object, path)?, path)))
}

/// The name of a worker's config.
pub fn group(object: &Value) -> Option<&str> {
    let (spec, _) = spec_of(object, &CONFIGS)?;
    let labels = value_at(object, "metadata.labels").and_then(Value::entries);
    let is_control_plane = value_at(spec, "joinConfiguration.controlPlane").is_some()
        || labels.is_some_and(|labels| labels.contains_key("cluster.x-k8s.io/control-plane"))
        || spec.get("initConfiguration").is_some() && spec.get("joinConfiguration").is_none();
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
    match spec_of(object, &CONFIGS) {
        Some(_) if group(object).is_none() => {
            let name = word_at(object, "metadata.name").unwrap_or(UNNAMED);
            draft.leave_out(&object.at(format!("The config {name}")), "it is for a control-plane node");
        }
        Some((spec, path)) => {
            config(spec, path, draft);
            release(objects, chosen, draft);
        }
        None => {
            for path in ["spec.topology.version", "spec.version"] {
                let is_clusters = matches!(kind_of(object), Some("Cluster" | "KubeadmControlPlane"));
                value_at(object, path)
                    .filter(|_| is_clusters)
                    .inspect(|version| draft.cluster_release(version, path));
            }
            if config_of_machines(object).is_none() {
                leave_out_object(object, draft);
            }
        }
    }
    true
}

fn config(spec: &Value, path: &str, draft: &mut Draft<'_>) {
    let patches =
        word_at(spec, "joinConfiguration.patches.directory").map(|folder| folder.trim_end_matches('/'));
    let mut others = Vec::new();
    for (key, input) in spec.entries().into_iter().flatten().filter(|(_, input)| !input.is_null()) {
        let path = format!("{path}.{key}");
        match key.as_str() {
            "joinConfiguration" => kubeadm::join(input, &format!("{path}."), draft),
            "files" => {
                let mut files: Vec<(&str, &Value)> =
                    input.items().iter().map(|file| (word_at(file, "path").unwrap_or(&path), file)).collect();
                // kubeadm applies patches in the order of their names.
                files.sort_by_key(|(name, _)| *name);
                files.retain(|(name, file)| !kubelet_patch(name, file, patches, draft));
                others.extend(files.iter().map(|(name, _)| format!("the file {name}")));
            }
            // How the bootstrap data is written, which the API server fills in.
            "format" => {}
            _ => others.push(path),
        }
    }
    draft.pass_over(others.iter().map(String::as_str));
}

/// Reads a file if it is a patch for the kubelet's config that kubeadm applies.
fn kubelet_patch(path: &str, file: &Value, folder: Option<&str>, draft: &mut Draft<'_>) -> bool {
    let is_patch = Some(paths::parent(path)) == folder
        && paths::file_name(path).starts_with("kubeletconfiguration")
        && file.get("encoding").is_none();
    let Some(Ok(patches)) = file.get("content").filter(|_| is_patch).map(config_map::embedded) else {
        return false;
    };
    patches.iter().for_each(|patch| draft.config(patch, path));
    true
}

/// The release of the machines that use the chosen config.
fn release(objects: &[&Value], chosen: &Group<'_>, draft: &mut Draft<'_>) {
    let mut users: Vec<&Value> =
        objects.iter().copied().filter(|object| config_of_machines(object) == Some(chosen.name)).collect();
    let is_asked =
        |object: &&Value| chosen.asked.is_some() && word_at(object, "metadata.name") == chosen.asked;
    if users.iter().any(is_asked) {
        users.retain(is_asked);
    }
    let versions: Vec<&Value> =
        users.into_iter().filter_map(|object| spec_of(object, &MACHINES)?.0.get("version")).collect();
    match versions.first() {
        Some(first) if versions.iter().all(|version| version.word() == first.word()) => {
            draft.option("kubernetes_version", first, "The machines' version")
        }
        Some(first) => draft.leave_out(
            &first.at("The machines' version"),
            "machines of several releases use this config; give the name of one set to --group",
        ),
        None => {}
    }
}
