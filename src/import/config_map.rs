//! The ConfigMaps in which kubeadm keeps the cluster's configuration.

use super::draft::Draft;
use super::{kind_of, kubeadm, value_at, word_at};
use crate::catalog::Release;
use crate::document::{Document, Unreadable, Value};
use crate::types::Version;

/// Older releases each had their own, such as kubelet-config-1.23, and an upgrade left the last one behind.
fn release_in_name(config_map: &Value) -> Option<Release> {
    let name = word_at(config_map, "metadata.name")?.strip_prefix("kubelet-config-")?;
    name.parse::<Version>().ok().map(|version| version.release)
}

/// Whether it holds the kubelet's config or kubeadm's.
pub fn read(config_map: &Value, objects: &[&Value], draft: &mut Draft<'_>) -> bool {
    let is_config = |(key, text): &(&String, &Value)| {
        ["kubelet", "ClusterConfiguration"].contains(&key.as_str())
            || text.text().is_some_and(|text| text.contains("kubelet.config.k8s.io/"))
    };
    let (configs, others): (Vec<_>, Vec<_>) =
        config_map.get("data").and_then(Value::entries).into_iter().flatten().partition(is_config);
    if configs.is_empty() {
        return false;
    }
    if let Some((name, release)) = value_at(config_map, "metadata.name").zip(release_in_name(config_map)) {
        let is_newer = |other: &&Value| {
            word_at(other, "metadata.name") == Some("kubelet-config")
                || release_in_name(other) > Some(release)
        };
        if objects.iter().any(is_newer) {
            let at = name.at(format!("The ConfigMap of {release}"));
            draft.leave_out(&at, "the input has a newer one");
            return true;
        }
        if draft.release().is_none() {
            draft.cluster_release(&name.with_text(&release.to_string()), "metadata.name");
        }
    }
    for (key, text) in configs {
        let path = format!("data.{key}");
        let documents = embedded(text).unwrap_or_else(|unreadable| {
            let mut finding = unreadable.finding(None);
            (finding.path, finding.source) = (path.clone(), text.source.clone());
            draft.report.add(finding);
            Vec::new()
        });
        for object in &documents {
            match kind_of(object) {
                Some("ClusterConfiguration") => kubeadm::cluster(object, draft),
                Some("KubeletConfiguration") | None => {
                    draft.has_cluster_config = true;
                    draft.dump(object, &path);
                }
                Some(kind) => draft.leave_out(&object.at(&path), &format!("it is of kind {kind}")),
            }
        }
    }
    draft.pass_over(others.iter().map(|(key, _)| key.as_str()));
    true
}

/// The documents of a file that stands inside a string.
fn embedded(text: &Value) -> Result<Vec<Value>, Unreadable> {
    let mut objects =
        Document { name: None, bytes: text.text().unwrap_or_default().as_bytes() }.parse_all()?;
    objects.iter_mut().for_each(|object| object.set_source(text.source.as_ref()));
    Ok(objects)
}
