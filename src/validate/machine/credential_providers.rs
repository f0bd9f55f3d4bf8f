//! The config and programs of image credential providers, which the kubelet checks as it starts.

use std::collections::BTreeSet;

use crate::catalog::{Behaviour, Gate, flag, gate};
use crate::document::{Content, Value};
use crate::files::{FileError, FileKind, Files, Seen};
use crate::finding::{Code, Finding, Report, Source, Stops};
use crate::node::ConfigFile;
use crate::node::credential_providers::{config_files, names, program, providers};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::settings::Effective;
use crate::types::Duration;
use crate::validate::pre_start::{Need, excuse};

const KEYS: [&str; 7] =
    ["name", "matchImages", "defaultCacheDuration", "apiVersion", "args", "env", "tokenAttributes"];

pub fn check(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let effective = worker.effective();
    let files = &observed.files;
    let [path, folder] = [flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG, flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR]
        .map(|name| effective.text(name));
    if !path.starts_with('/') || !files.exists(&path)? {
        return Ok(());
    }
    let configs = config_files(files, &path)?;
    let mut faults = Vec::new();
    let mut missing_programs = Vec::new();
    let mut seen = BTreeSet::new();
    if files.is_folder(&path)? && !effective.release.has(Behaviour::ProviderConfigMayBeFolder) {
        faults.push(FileError::content(
            &path,
            1,
            format!("the kubelet of {} takes a file here, not a folder", effective.release),
        ));
    } else if configs.iter().all(|file| providers(file).is_empty() && matches!(file.fields, Seen::Present(_)))
    {
        faults.push(FileError::content(&path, 1, "there must be at least one entry under providers"));
    }
    for file in &configs {
        let fault = |at: &Value, problem: String| {
            FileError::content(&file.path, at.source.as_ref().map_or(1, |source| source.line), problem)
        };
        match &file.fields {
            Seen::Unreadable(error @ FileError::Io { .. }) => return Err(error.clone()),
            Seen::Unreadable(error) => faults.push(error.clone()),
            Seen::Present(fields) if !has_header(fields) => {
                faults.push(fault(
                    fields,
                    "it needs `kind: CredentialProviderConfig` and an apiVersion of kubelet.config.k8s.io"
                        .into(),
                ));
            }
            Seen::Present(fields) => {
                let unknown = unknown_keys(fields, &["apiVersion", "kind", "providers"], effective);
                faults
                    .extend(unknown.map(|(key, value)| fault(value, format!("the config has no key {key}"))));
                faults.extend(providers(file).iter().flat_map(|provider| {
                    problems(provider, file, effective).into_iter().map(|problem| fault(provider, problem))
                }));
            }
            Seen::Absent => {}
        }
        for (name, provider) in names(file) {
            if !seen.insert(name) && effective.release.has(Behaviour::ProviderNamesAreUnique) {
                faults.push(fault(provider, format!("there are two providers named {name}")));
            }
            let program = program(&folder, name);
            if folder.starts_with('/')
                && files.is_folder(&folder)?
                && !files
                    .metadata(&program)
                    .known()?
                    .is_some_and(|file| file.kind == FileKind::Regular && file.mode & 0o111 != 0)
            {
                let problem = format!("the provider's program {program} is missing or not executable");
                missing_programs.push((fault(provider, problem), program));
            }
        }
    }
    for fault in faults {
        warn(&fault, effective, report);
    }
    for (fault, program) in missing_programs {
        excuse(warn(&fault, effective, report), worker, Need::Path(&program));
    }
    Ok(())
}

fn warn<'a>(fault: &FileError, effective: Effective<'_>, report: &'a mut Report) -> &'a mut Finding {
    const NAME: &str = flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG;
    let mut at = effective.place(NAME);
    at.source = fault.place().source.or(Some(Source::new(&effective.text(NAME), 1)));
    let help = "Correct that: the kubelet does not start with such a credential provider.";
    report.warn(Code::InvalidNodeFile, &at, fault.to_string(), help).stops(Stops::Kubelet)
}

fn has_header(fields: &Value) -> bool {
    fields.get("kind").and_then(Value::text) == Some("CredentialProviderConfig")
        && is_of_group(fields, "kubelet.config.k8s.io")
}

fn is_of_group(value: &Value, group: &str) -> bool {
    let version = value.get("apiVersion").and_then(Value::text).and_then(|text| text.strip_prefix(group));
    version.is_some_and(|version| ["/v1", "/v1beta1", "/v1alpha1"].contains(&version))
}

fn problems(provider: &Value, file: &ConfigFile, effective: Effective<'_>) -> Vec<String> {
    let duration =
        provider.get("defaultCacheDuration").and_then(|value| value.text()?.parse::<Duration>().ok());
    let has_images = provider
        .get("matchImages")
        .is_some_and(|images| matches!(&images.content, Content::List(items) if !items.is_empty()));
    let mut needs = vec![
        (names(file).any(|(_, named)| std::ptr::eq(named, provider)), "a name with no slash or space"),
        (
            is_of_group(provider, "credentialprovider.kubelet.k8s.io"),
            "an apiVersion such as credentialprovider.kubelet.k8s.io/v1",
        ),
        (has_images, "a list of matchImages"),
        (duration.is_some_and(|duration| duration.0 >= 0), "a defaultCacheDuration such as 10m"),
    ];
    if let Some(token) = provider.get("tokenAttributes") {
        const GATE: &str = gate::KUBELET_SERVICE_ACCOUNT_TOKEN_FOR_CREDENTIAL_PROVIDERS;
        needs.extend([
            (
                Gate::find(GATE, effective.release).is_some() && effective.gate(GATE),
                "the feature gate KubeletServiceAccountTokenForCredentialProviders for its tokenAttributes",
            ),
            (
                provider
                    .get("apiVersion")
                    .and_then(Value::text)
                    .is_some_and(|version| version.ends_with("/v1")),
                "the v1 API for its tokenAttributes",
            ),
            (
                token.get("serviceAccountTokenAudience").is_some(),
                "tokenAttributes.serviceAccountTokenAudience",
            ),
            (token.get("requireServiceAccount").is_some(), "tokenAttributes.requireServiceAccount"),
            (
                token.get("cacheType").is_some()
                    || !effective.release.has(Behaviour::ProviderCacheTypeRequired),
                "tokenAttributes.cacheType",
            ),
        ]);
    }
    let missing =
        needs.into_iter().filter(|(holds, _)| !holds).map(|(_, what)| format!("a provider needs {what}"));
    missing
        .chain(
            unknown_keys(provider, &KEYS, effective).map(|(key, _)| format!("a provider has no key {key}")),
        )
        .collect()
}

/// Those that stop this release's kubelet.
fn unknown_keys<'a>(
    map: &'a Value,
    known: &'a [&str],
    effective: Effective<'_>,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    let entries = map.entries().filter(|_| effective.release.has(Behaviour::ProviderConfigIsStrict));
    entries.into_iter().flatten().filter(|(key, _)| !known.contains(&key.as_str()))
}
