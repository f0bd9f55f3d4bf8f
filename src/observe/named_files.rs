//! Reads the files that a request, the record or the kubelet's flags name.
//!
//! What goes wrong here stays in the snapshot, and is reported by the stage that needs the file.

use std::collections::BTreeSet;

use crate::catalog::{Release, field, flag};
use crate::document::{Value, yaml_edit};
use crate::files::paths::{
    self, CONFIG_FILE, CPU_MANAGER_STATE, FLAGS_FILE, INSTANCE_CONFIG, MEMORY_MANAGER_STATE,
};
use crate::files::{Files, PlannedFiles};
use crate::finding::Report;
use crate::node::{self, ConfigFile, Kubelet};
use crate::record::{Record, Replaced};
use crate::request::Request;
use crate::settings::Settings;
use crate::types::HostFacts;

pub const HOST_NAME_FILES: [&str; 2] = ["/proc/sys/kernel/hostname", "/etc/hostname"];

/// Gives the settings of every source, since any of them may turn out to be the one that counts.
pub fn read(
    files: &dyn Files,
    request: &Request,
    facts: &HostFacts,
    record: Option<&Record>,
    cluster_config: Option<&Value>,
) -> Vec<Settings> {
    let version = facts.kubelet_version.or(request.kubernetes_version.as_ref().map(|given| given.value));
    let release = version.or(facts.kubernetes_version).map_or(Release::NEWEST, |version| version.release);
    let asked = Settings::of_request(request, release, &mut Report::default());
    let undos = record.iter().flat_map(|record| record.undo.iter().chain(&record.since_healthy));

    // The kubelet as it is, as a join would find it, and as a rollback would leave it.
    let now = PlannedFiles::over(files);
    let rolled_back = undos.clone().map(|undo| {
        undo.files.iter().fold(now.clone(), |files, file| files.with(&file.path, file.before.as_deref()))
    });
    let states: Vec<_> = rolled_back.chain([now.clone().with(FLAGS_FILE, Some("")), now.clone()]).collect();
    let kubelets: Vec<Kubelet> = states.iter().flat_map(|files| Kubelet::read(files)).collect();
    let values_of = |name: &str| -> BTreeSet<String> {
        let bare = flag::bare(name);
        let given = kubelets.iter().flat_map(|kubelet| &kubelet.arguments).filter(|given| given.name == bare);
        let claims =
            record.iter().flat_map(|record| &record.owned.flags).filter(|claim| claim.path == [bare]);
        let claimed = claims.flat_map(|claim| match &claim.replaced {
            Replaced::Value(replaced) => claim.values.iter().chain(Some(replaced)),
            _ => claim.values.iter().chain(None),
        });
        let values =
            claimed.chain(asked.get(name).map(|setting| &setting.value)).filter_map(|value| value.as_str());
        let values = values.chain(given.map(|given| given.value.as_str())).filter(|value| !value.is_empty());
        values.map(|value| paths::absolute(value, paths::WORKING_FOLDER)).collect()
    };

    let mut config_files: Vec<ConfigFile> = kubelets.iter().map(|kubelet| kubelet.config.clone()).collect();
    let mut to_read = values_of(flag::CONFIG);
    for folder in values_of(flag::CONFIG_DIR).iter().map(String::as_str).chain([request.drop_in_folder()]) {
        config_files.extend(node::drop_ins(files, folder).into_iter().flatten());
        to_read.insert(paths::drop_in_in(folder));
    }
    config_files.extend(node::patches(files, request.patches_folder()).into_iter().flatten());
    for folder in values_of(flag::ROOT_DIR).iter().map(String::as_str).chain([""]) {
        to_read.extend([CPU_MANAGER_STATE, MEMORY_MANAGER_STATE].map(|name| paths::state_file(folder, name)));
    }
    let owned = record.iter().flat_map(|record| record.owned.files.iter().chain(&record.owned.join_file));
    to_read.extend(owned.chain(undos.flat_map(|undo| &undo.files).map(|file| &file.path)).cloned());
    to_read.insert(paths::patch_in(request.patches_folder()));
    let fixed = [CONFIG_FILE, FLAGS_FILE, INSTANCE_CONFIG, request.join_file()]
        .into_iter()
        .chain(HOST_NAME_FILES)
        .chain(paths::HOST_FILES);
    to_read.iter().map(String::as_str).chain(fixed).for_each(|path| _ = files.bytes(path));

    [flag::CLOUD_CONFIG, flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG, flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR]
        .into_iter()
        .flat_map(values_of)
        .for_each(|path| _ = files.metadata(&path));

    [field::AUTHENTICATION_X509_CLIENT_CA_FILE, field::TLS_CERT_FILE, field::TLS_PRIVATE_KEY_FILE]
        .into_iter()
        .filter_map(|name| asked.get(name)?.value.as_str())
        .flat_map(paths::meanings)
        .for_each(|path| _ = files.metadata(&path));

    let original =
        record.and_then(|record| record.owned.original_config.as_deref()).and_then(yaml_edit::fields);
    let configs = original
        .as_ref()
        .map(Value::from)
        .into_iter()
        .chain(request.cluster_kubelet_config.as_ref().or(cluster_config).cloned());
    let settings: Vec<Settings> = (kubelets
        .iter()
        .map(|kubelet| Settings::of_arguments(&kubelet.arguments, release, &mut Report::default())))
    .chain(config_files.iter().filter_map(|file| Settings::of_file(file, release)))
    .chain(configs.map(|config| Settings::of_config(&config, "", release)))
    .chain([asked])
    .collect();
    let pointed_at =
        settings.iter().flat_map(|settings| settings.values()).filter_map(|setting| setting.value.as_str());
    let discovery = request.discovery.file.iter().map(|file| &*file.value);
    pointed_at
        .chain(discovery)
        .chain([paths::CA_CERTIFICATE])
        .filter(|path| path.starts_with('/'))
        .for_each(|path| _ = files.metadata(path));
    settings
}
