//! The ways in which a running node can differ from what was asked.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value as Json;

use super::cluster::{by_hand, deleted_node};
use super::identity::NEW_CERTIFICATE;
use crate::catalog::{field, flag};
use crate::cluster::NodeObject;
use crate::files::paths::RECORD;
use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report, Severity, listed};
use crate::node::{Kubelet, Membership};
use crate::observe::{KubeletService, LiveKubelet, Observed};
use crate::plan::{FileChanges, at_restart};
use crate::resolve::Worker;
use crate::settings::{Base, Settings, is_empty, is_zero, same_setting, text_of};
use crate::types::Token;

const CONVERGE: &str = "Run `kubejoin converge` with the node's request.";
const RESTART: &str = "Undo the edit. Or, to put it into effect, run `systemctl restart kubelet`.";
/// The kubelet reads its files a moment after its process starts, and the two clocks differ a little.
const TOLERANCE: Duration = Duration::from_millis(100);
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

fn drift(message: impl Into<String>, help: impl Into<String>, report: &mut Report) {
    report.error(Code::Drift, &Place::default(), message, help);
}

pub fn of_membership(observed: &Observed, report: &mut Report) {
    match observed.join.membership {
        Membership::Unknown => observed.join.error.iter().for_each(|error| _ = report.add(error.finding())),
        Membership::Interrupted => {
            drift("A join was started, and kubejoin did not see it finish.", CONVERGE, report)
        }
        _ if observed.facts.joined != Some(true) => {
            drift("The node has not joined a cluster.", CONVERGE, report)
        }
        _ => {}
    }
    if let Some(expiry) = observed.join.expiry().filter(|expiry| expiry.to_system_time() < observed.time) {
        drift(format!("The node's certificate expired at {expiry}."), NEW_CERTIFICATE, report);
    }
}

pub fn of_service(observed: &Observed, service: &KubeletService, report: &mut Report) {
    if !service.is_up {
        let what =
            if service.unit.is_running() { "does not answer its health check" } else { "is not running" };
        report.error(
            Code::KubeletUnhealthy,
            &Place::default(),
            format!("The kubelet {what}."),
            "`journalctl -u kubelet` says why.",
        );
    }
    if let Some((running, installed)) = service.outdated.zip(observed.facts.kubelet_version) {
        drift(
            format!("The kubelet {running} is running, and {installed} is installed."),
            "Run `kubejoin converge --upgrade` with the node's request.",
            report,
        );
    }
}

pub fn of_node_object(name: &str, node: Option<&NodeObject>, report: &mut Report) {
    let Some(node) = node else {
        report.add(deleted_node(name, Severity::Error));
        return;
    };
    if node.is_cordoned_by_kubejoin() {
        drift("The Node is still cordoned, because kubejoin drained it.", CONVERGE, report);
    }
    if !node.is_ready() {
        let help = "`kubectl describe node` says why. A node is not Ready until a network plugin runs on it.";
        report.warn(Code::NodeNotReady, &Place::default(), format!("The Node {name} is not Ready."), help);
    }
}

/// Whether the kubelet is older than its files. What kubejoin wrote itself, its record accounts for.
pub fn of_process(observed: &Observed, live: &LiveKubelet, report: &mut Report) -> Result<(), FileError> {
    if let Some(Err(error)) = &live.configz {
        let message = format!("The kubelet's /configz cannot be read: {error}.");
        report.note(Code::NotChecked, &Place::default(), message, "The live values are inferred instead.");
    }
    let (kubelet, Some(started)) = (observed.kubelet()?, live.started) else { return Ok(()) };
    let modified =
        |path: &str| Ok::<_, FileError>(observed.files.metadata(path).known()?.map(|file| file.modified));
    let known = modified(RECORD)?.unwrap_or(started).max(started + TOLERANCE);
    for file in kubelet.drop_ins.iter().chain([&kubelet.config]) {
        if modified(&file.path)?.is_some_and(|time| time > known) {
            drift(format!("{} has changed since the kubelet started.", file.path), RESTART, report);
        }
    }
    if let Some(arguments) =
        live.arguments.clone().filter(|_| !observed.has_restart_due().unwrap_or_default())
    {
        let [running, next] = [&Kubelet { arguments, ..kubelet.clone() }, kubelet]
            .map(|kubelet| at_restart(kubelet, observed.release(), false));
        let flags = [&running, &next].map(|kubelet| &kubelet[0]);
        let names: BTreeSet<String> = (flags.iter().filter_map(|flags| flags.as_object()).flatten())
            .filter(|(name, _)| flags[0].get(name) != flags[1].get(name))
            .map(|(name, _)| format!("--{name}"))
            .collect();
        if !names.is_empty() {
            let names = listed(names, "and");
            drift(
                format!("The kubelet runs with other flags than its files give it now: {names}."),
                RESTART,
                report,
            );
        }
    }
    Ok(())
}

pub fn of_files(planned: &FileChanges, report: &mut Report) {
    if !planned.changes.is_empty() {
        let paths = listed(planned.changes.iter().map(|change| &change.path), "and");
        drift(
            format!("These files differ from the request: {paths}."),
            "Run `kubejoin converge` with the node's request. With --dry-run --diff it only shows the difference.",
            report,
        );
    } else if !planned.restarts.is_empty() {
        let services = listed(planned.restarts.iter().map(|restart| &restart.service), "and");
        drift(format!("A restart is due: {services}."), CONVERGE, report);
    }
}

pub fn of_labels(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let cluster = observed.asked_cluster();
    let Some((name, node)) = cluster.and_then(|cluster| Some((&cluster.access.name, cluster.known_node()?)))
    else {
        return Ok(());
    };
    let changes =
        node.changes(&worker.wanted_node.clone().after(observed.record()?.map(|record| &record.owned)));
    let message = "The Node's labels or taints are not as requested.";
    match &worker.configure_node {
        _ if changes.is_empty() => {}
        Some(_) => drift(message, by_hand(&changes, name), report),
        None => {
            _ = report.note(Code::NodeObjectUnchanged, &Place::default(), message, by_hand(&changes, name))
        }
    }
    Ok(())
}

pub fn of_settings(
    worker: &Worker,
    kubelet: &Kubelet,
    live: &LiveKubelet,
    report: &mut Report,
) -> Vec<LiveSetting> {
    let release = worker.target.kubelet;
    let of_files = Base::of_kubelet(kubelet, release);
    let flags = live
        .arguments
        .as_ref()
        .map(|arguments| Settings::of_arguments(arguments, release, &mut Report::default()));
    let running = Base { flags: flags.unwrap_or_else(|| of_files.flags.clone()), ..of_files.clone() };
    let configz = live
        .configz
        .as_ref()
        .and_then(|answer| answer.as_ref().ok())
        .map(|config| Settings::of_node_config(config, release));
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
            let help = match covers(name, &of_files.effective(release).get(name), &asked.value) {
                true => "The files have the requested value. Run `systemctl restart kubelet`.",
                false => {
                    "Run `kubejoin converge` with the node's request. If that file is not kubejoin's or kubeadm's, remove the setting from it first."
                }
            };
            report.error(Code::Drift, &asked.at, message, help);
        }
        settings.push(LiveSetting { name: name.clone(), requested, live, source, matches });
    }
    settings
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
