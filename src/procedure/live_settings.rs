//! Each requested setting beside the value that the running kubelet has.

use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::{field, flag};
use crate::files::FileError;
use crate::finding::{Code, Report};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::settings::{Base, Settings, is_empty, is_zero, same_setting, text_of};
use crate::systemd::Argument;
use crate::types::Token;

/// The kubelet uses these only to register, so the Node shows them and the process does not.
const OF_REGISTRATION: [&str; 3] = [flag::NODE_LABELS, field::REGISTER_WITH_TAINTS, field::PROVIDER_ID];

#[derive(Clone, Serialize)]
pub struct LiveSetting {
    pub name: String,
    pub requested: Json,
    pub live: Json,
    pub source: String,
    pub matches: bool,
}

/// Reports each that differs. `running` is the kubelet as far as the files and the record tell.
pub(super) fn compare(
    worker: &Worker,
    mut running: Base,
    observed: &Observed,
    report: &mut Report,
) -> Result<Vec<LiveSetting>, FileError> {
    let release = worker.target.kubelet;
    let of_files = Base::of_kubelet(observed.kubelet()?, release);
    if let Some(arguments) =
        observed.processes.as_ref().and_then(|processes| processes.kubelet_arguments.as_ref())
    {
        running.flags =
            Settings::of_arguments(&Argument::of_process(arguments), release, &mut Report::default());
    }
    let configz = observed.asked_cluster().and_then(|cluster| cluster.configz.as_ref()?.as_ref().ok());
    let configz = configz.map(|config| Settings::of_node_config(config, release));
    let mut settings = Vec::new();
    for (name, asked) in worker.settings.iter().filter(|(name, _)| *name != flag::CONFIG_DIR) {
        let of_registration = OF_REGISTRATION.contains(&name.as_str());
        let inferred = if of_registration { &of_files } else { &running }.effective(release).get(name);
        // /configz leaves out zeros, masks secrets, and knows nothing of a flag that has no field.
        let value = match configz.as_ref().and_then(|config| config.get(name)) {
            Some(found) if !of_registration && name != field::STATIC_POD_URL_HEADER => found.value.clone(),
            _ => inferred,
        };
        let source = match of_files.effective(release).place(name).source {
            Some(source) if of_files.flags.contains_key(name) => format!("flag in {}", source.file),
            _ if running.flags.contains_key(name) => "flag".to_owned(),
            source => source.map_or("default".to_owned(), |source| source.file.to_string()),
        };
        let matches = covers(name, &value, &asked.value) || worker.effective().zero_becomes_default(name);
        let [requested, live] = [asked.value.clone(), value].map(|value| {
            let is_secret = name == field::STATIC_POD_URL_HEADER || Token::is_shape_within(&value);
            if is_secret { "(hidden)".into() } else { value }
        });
        if !matches {
            let message =
                format!("{name} is {} ({source}), not {} as requested.", text_of(&live), text_of(&requested));
            let help = if covers(name, &of_files.effective(release).get(name), &asked.value) {
                "The files have the requested value. Run `systemctl restart kubelet`."
            } else {
                "Run `kubejoin converge` with the node's request. If that file is not kubejoin's or kubeadm's, remove the setting from it first."
            };
            report.error(Code::Drift, &asked.at, message, help);
        }
        settings.push(LiveSetting { name: name.clone(), requested, live, source, matches });
    }
    Ok(settings)
}

/// A requested map is merged into what is there, and the kubelet fills in the items of a list.
fn covers(name: &str, live: &Json, asked: &Json) -> bool {
    match (live, asked) {
        _ if same_setting(name, live, asked) => true,
        (Json::Null, _) => is_zero(name, asked) || is_empty(asked),
        (_, Json::Object(entries)) => entries.iter().all(|(key, value)| {
            live.get(key).is_some_and(|found| covers(&format!("{name}.{key}"), found, value))
        }),
        (Json::Array(found), Json::Array(items)) => {
            items.iter().all(|item| found.iter().any(|one| covers(name, one, item)))
                && found.len() == items.len()
        }
        _ => false,
    }
}
