//! What a start of the kubelet depends on, for telling whether two states differ in that.

use serde_json::{Value as Json, json};

use crate::catalog::{Release, Vocabulary, field, flag};
use crate::files::{FileError, FileKind, Files, Seen};
use crate::node::{ConfigFile, Kubelet};
use crate::resolve::Worker;
use crate::settings::Settings;
use crate::systemd::Argument;
use crate::types::{HostFacts, sha256};

/// The kubelet uses these only when it creates its Node.
const FIELDS_OF_REGISTRATION: [&str; 2] = [field::REGISTER_WITH_TAINTS, field::PROVIDER_ID];
const FLAGS_OF_REGISTRATION: [&str; 3] = [flag::REGISTER_WITH_TAINTS, flag::PROVIDER_ID, flag::NODE_LABELS];

/// The flags, config and drop-ins, without what a restart would not act on.
pub fn at_restart(kubelet: &Kubelet, release: Release, with_labels: bool) -> Json {
    let mut flags = Argument::shapes(&kubelet.arguments, release).as_object().cloned().unwrap_or_default();
    // Labels such as the zone are the exception: the kubelet corrects them at each start.
    let mut labels =
        flags.get(flag::bare(flag::NODE_LABELS)).and_then(Json::as_object).cloned().unwrap_or_default();
    labels.retain(|key, _| with_labels && Vocabulary::KubeletLabels.names(release).any(|name| name == key));
    FLAGS_OF_REGISTRATION
        .into_iter()
        .chain([flag::CONFIG_DIR])
        .for_each(|name| _ = flags.remove(flag::bare(name)));
    let fields = |file: &ConfigFile| {
        let Seen::Present(fields) = &file.fields else { return Some(Json::Null) };
        let mut fields = fields.to_json().as_object().cloned()?;
        fields.retain(|key, _| {
            !FIELDS_OF_REGISTRATION.contains(&key.as_str())
                && !Settings::HEADER.iter().any(|(name, _)| name == key)
        });
        (!fields.is_empty()).then(|| fields.into())
    };
    json!([
        flags,
        labels,
        fields(&kubelet.config),
        kubelet.drop_ins.iter().filter_map(fields).collect::<Json>()
    ])
}

/// Equal for two runs that would leave the same kubelet on the same machine.
pub fn outcome_digest(kubelet: &Json, worker: &Worker, files: &dyn Files) -> Result<String, FileError> {
    let mut named = Vec::new();
    for path in worker
        .settings
        .values()
        .filter_map(|setting| setting.value.as_str())
        .filter(|path| path.starts_with('/'))
    {
        // A folder's time changes with its entries, and kubejoin may create the folder itself.
        let file = if path == worker.paths.drop_ins { None } else { files.metadata(path).known()? };
        named.push(
            file.map(|file| (file.kind == FileKind::Regular).then(|| (file.modified_parts(), file.mode))),
        );
    }
    // Addresses come and go with pods and services.
    let mut facts = HostFacts { addresses: None, ..worker.facts.clone() };
    // What kubejoin sets in the runtime counts as it will be, whether it has been written yet or not.
    if worker.configure_runtime.is_some() {
        facts.runtime_cgroup_driver = worker.cgroup_driver().or(facts.runtime_cgroup_driver);
        facts.runtime_pause_image =
            worker.runtime_pause_image().map(|image| image.value.to_string()).or(facts.runtime_pause_image);
    }
    Ok(sha256(json!([kubelet, facts, named, worker.provided_sysctls()]).to_string().as_bytes()))
}
