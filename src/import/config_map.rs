//! The ConfigMaps in which kubeadm keeps the cluster's configuration.

use super::draft::Draft;
use super::{kind_of, kubeadm, value_at};
use crate::request::{Document, Unreadable, Value};

/// Whether it holds the kubelet's config or kubeadm's.
pub fn read(config_map: &Value, draft: &mut Draft<'_>) -> bool {
    let is_config = |(key, text): &(&String, &Value)| {
        ["kubelet", "ClusterConfiguration"].contains(&key.as_str())
            || text.text().is_some_and(|text| text.contains("kubelet.config.k8s.io/"))
    };
    let (configs, others): (Vec<_>, Vec<_>) =
        config_map.get("data").and_then(Value::entries).into_iter().flatten().partition(is_config);
    if configs.is_empty() {
        return false;
    }
    for (key, text) in configs {
        let path = format!("data.{key}");
        let objects = embedded(text).unwrap_or_else(|unreadable| {
            let mut finding = unreadable.finding(None);
            (finding.path, finding.source) = (path.clone(), text.source.clone());
            draft.report.add(finding);
            Vec::new()
        });
        for object in &objects {
            match kind_of(object) {
                Some("ClusterConfiguration") => kubeadm::cluster(object, draft),
                Some("KubeletConfiguration") | None => draft.dump(object, &path),
                Some(kind) => draft.leave_out(&object.at(&path), &format!("it is of kind {kind}")),
            }
        }
    }
    draft.pass_over(others.iter().map(|(key, _)| key.as_str()));
    // Older releases each had their own, such as kubelet-config-1.23.
    if let Some(name) = value_at(config_map, "metadata.name")
        && let Some(release) = name.word().and_then(|name| name.strip_prefix("kubelet-config-"))
        && release.starts_with("1.")
    {
        draft.cluster_release(&name.with_text(release), "metadata.name");
    }
    true
}

/// The documents of a file that stands inside a string.
pub fn embedded(text: &Value) -> Result<Vec<Value>, Unreadable> {
    let mut objects =
        Document { name: None, bytes: text.text().unwrap_or_default().as_bytes() }.parse_all()?;
    objects.iter_mut().for_each(|object| object.set_source(text.source.as_ref()));
    Ok(objects)
}
