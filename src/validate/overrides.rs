//! Other files on the node that would beat a requested value.

use serde_json::Value as Json;

use crate::catalog::field;
use crate::finding::{Code, Place, Report};
use crate::resolve::{Setting, Settings, Worker, same_value, text_of};
use crate::types::{Socket, quoted};

/// Flags that come after kubeadm's, or a drop-in or patch that is applied after kubejoin's.
pub struct Override {
    pub path: String,
    pub settings: Settings,
}

pub fn overrides(worker: &Worker, overrides: &[Override], report: &mut Report) {
    let registered = worker.registration.as_flags();
    for Override { path, settings } in overrides {
        for (name, other) in settings.iter() {
            let asked = worker.settings.get(name).or(registered.get(name));
            let Some(asked) = asked.filter(|asked| other.as_flag || !asked.as_flag) else { continue };
            for (key, at) in beaten(name, asked, other) {
                let (what, value) = match key {
                    Some(key) => (format!("{name}.{key}"), &other.value[key]),
                    None => (name.clone(), &other.value),
                };
                let theirs = match Settings::flag_of(name, worker.target.kubelet).filter(|_| other.as_flag) {
                    Some(flag) => format!("the flag --{}", flag.name),
                    None => name.clone(),
                };
                let effect = if value.is_null() { "unset".to_owned() } else { quoted(&text_of(value)) };
                let message =
                    format!("{path} has {theirs}, which beats the request and leaves {what} {effect}.");
                report
                    .error(Code::Overridden, at, message, format!("Remove {theirs} from {path}."))
                    .about(name);
            }
        }
    }
}

/// Where the request gives what `other` takes away: the whole setting, or each key of a map.
fn beaten<'a>(name: &str, asked: &'a Setting, other: &Setting) -> Vec<(Option<&'a str>, &'a Place)> {
    if !asked.value.is_object() {
        let socket = |value: &Json| {
            value.as_str()?.parse::<Socket>().ok().filter(|_| name == field::CONTAINER_RUNTIME_ENDPOINT)
        };
        let is_same_socket =
            socket(&asked.value).zip(socket(&other.value)).is_some_and(|(one, other)| one.is_same(&other));
        return if is_same_socket || same_value(&asked.value, &other.value) {
            Vec::new()
        } else {
            vec![(None, &asked.at)]
        };
    }
    // A map flag replaces a config file's whole map, but adds to an earlier flag.
    let replaces_all = other.as_flag && !asked.as_flag && name != field::FEATURE_GATES;
    let is_lost = |key: &str, value: &Json| {
        other.value.get(key).map_or(replaces_all, |other| !same_value(value, other))
    };
    asked
        .entries()
        .filter(|(key, value, _)| is_lost(key, value))
        .map(|(key, _, at)| (Some(key), at))
        .collect()
}
