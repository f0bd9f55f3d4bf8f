//! Other files on the node that would beat a requested value.

use std::path::Path;

use serde_json::Value as Json;

use crate::catalog::field;
use crate::files::paths::FLAGS_FILE;
use crate::finding::{Code, Place, Report, Source};
use crate::node::ConfigFile;
use crate::resolve::{OnNode, Worker};
use crate::settings::{Setting, Settings, same_setting, text_of};
use crate::systemd::Service;
use crate::types::{Route, Socket, quoted};

pub fn check(worker: &Worker, node: &OnNode, report: &mut Report) {
    let (release, route, paths) = (worker.target.kubelet, worker.target.route, &worker.paths);
    let is_after = |file: &ConfigFile, own: String| Path::new(&file.path) > Path::new(&own);
    let patches =
        node.patches.iter().filter(|file| route == Route::Patch && is_after(file, paths.patch_file()));
    let drop_ins =
        node.drop_ins.iter().filter(|file| route != Route::DropIn || is_after(file, paths.drop_in_file()));
    for settings in patches.chain(drop_ins).filter_map(|file| Settings::of_file(file, release)) {
        check_against(worker, node, &settings, false, report);
    }
    // A unit that never passes kubeadm's flags on has its own finding.
    for (arguments, beats_flags) in
        node.others.around_kubeadms_flags().into_iter().flatten().zip([false, true])
    {
        check_against(
            worker,
            node,
            &Settings::of_arguments(&arguments, release, &mut Report::default()),
            beats_flags,
            report,
        );
    }
}

/// `others` beat the requested fields, and with `beats_flags` the requested flags too.
fn check_against(worker: &Worker, node: &OnNode, others: &Settings, beats_flags: bool, report: &mut Report) {
    let registered = worker.registration.as_flags();
    for (name, other) in others.iter() {
        let asked = worker.settings.get(name).or(registered.get(name));
        let Some(asked) = asked.filter(|asked| beats_flags || !asked.as_flag) else { continue };
        for (key, at) in beaten(name, asked, other) {
            let (what, value, place) = match key {
                Some(key) => (format!("{name}.{key}"), &other.value[key], other.place_of(key)),
                None => (name.clone(), &other.value, &other.at),
            };
            let theirs = match Settings::flag_of(name, worker.target.kubelet).filter(|_| other.as_flag) {
                Some(flag) => format!("the flag --{}", flag.name),
                None => name.clone(),
            };
            let source = place.source.as_ref().map_or("A file on the node".to_owned(), Source::to_string);
            let effect = if value.is_null() { "unset".to_owned() } else { quoted(&text_of(value)) };
            let message = format!("{source}: {theirs} beats the request, so {what} would be {effect}.");
            let mut help = format!("Remove {theirs} from that file.");
            if let Some(other_way) = way_around(&node.others.service, place) {
                help = format!("{help} {other_way}");
            }
            report.error(Code::Overridden, at, message, help).about(name);
        }
    }
}

/// A unit's drop-in often belongs to a package or to Puppet, which would undo an edit.
/// An environment file beats its `Environment=` lines.
fn way_around(service: &Service, flag: &Place) -> Option<String> {
    let source = flag.source.as_ref()?;
    if service.environment_files.iter().any(|file| *file == *source.file) {
        return None;
    }
    let (name, _) = service.environment.iter().find(|(_, variable)| {
        variable.source.file == source.file
            && variable.source.line == source.line
            && variable.value.starts_with('-')
    })?;
    let file = service.environment_files.iter().rfind(|file| *file != FLAGS_FILE)?;
    Some(format!(
        "If Puppet or a package owns that file, set {name} in {file} instead, with only the other flags. That value wins."
    ))
}

/// Where the request gives what `other` takes away: the whole setting, or each key of a map.
fn beaten<'a>(name: &str, asked: &'a Setting, other: &Setting) -> Vec<(Option<&'a str>, &'a Place)> {
    if !asked.value.is_object() {
        let socket = |value: &Json| {
            value.as_str()?.parse::<Socket>().ok().filter(|_| name == field::CONTAINER_RUNTIME_ENDPOINT)
        };
        let is_same_socket =
            socket(&asked.value).zip(socket(&other.value)).is_some_and(|(one, other)| one.is_same(&other));
        return if is_same_socket || same_setting(name, &asked.value, &other.value) {
            Vec::new()
        } else {
            vec![(None, &asked.at)]
        };
    }
    // A map flag replaces a config file's whole map, but adds to an earlier flag.
    let replaces_all = other.as_flag && !asked.as_flag && name != field::FEATURE_GATES;
    let is_lost = |key: &str, value: &Json| {
        other.value.get(key).map_or(replaces_all, |other| !same_setting(name, value, other))
    };
    asked
        .entries()
        .filter(|(key, value, _)| is_lost(key, value))
        .map(|(key, _, at)| (Some(key), at))
        .collect()
}
