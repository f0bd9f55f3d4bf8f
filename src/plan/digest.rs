//! Tells whether a change is one that has failed before.

use serde_json::json;

use crate::files::{FileError, FileKind, Files};
use crate::record::StartSettings;
use crate::resolve::Worker;
use crate::types::{HostFacts, Login, ProxyUrl, sha256};

/// Equal for two runs that would leave the same kubelet on the same machine. Records hold it, so its form stays.
pub fn outcome_digest(
    next: &StartSettings,
    with_labels: bool,
    worker: &Worker,
    files: &dyn Files,
) -> Result<String, FileError> {
    let settings = next.at_restart(worker.target.kubelet, with_labels);
    let kubelet = json!([settings.flags, settings.labels, settings.config, settings.drop_ins]);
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
    let mut parts = vec![kubelet, json!(facts), json!(named), json!(worker.provided_sysctls())];
    let registries = &worker.registries;
    if !registries.options().is_empty() {
        let proxies = registries.proxy.iter().flat_map(|proxy| proxy.http.iter().chain(&proxy.https));
        let passwords = registries.logins.values().map(Login::encoded).chain(proxies.map(ProxyUrl::reveal));
        parts.push(json!([registries, passwords.collect::<Vec<_>>()]));
    }
    Ok(sha256(json!(parts).to_string().as_bytes()))
}
