//! Whether systemd starts the kubelet with the files that kubeadm and kubejoin write.

use crate::catalog::flag;
use crate::files::paths::{
    BOOTSTRAP_KUBECONFIG, CONFIG_FILE, FLAGS_FILE, KUBECONFIG, WORKING_FOLDER, absolute,
};
use crate::finding::{Code, Place, Report, Source, Stops};
use crate::node::{FLAGS_VARIABLE, Kubelet};
use crate::resolve::Worker;

const DROP_IN_HELP: &str =
    "Start the kubelet through kubeadm's drop-in, 10-kubeadm.conf, which its package installs.";

pub fn check(kubelet: &Kubelet, is_joined: bool, report: &mut Report) {
    let service = &kubelet.service;
    let mut refuse = |source: Source, problem: String, help: &str| {
        report.error(Code::KubeletUnit, &source.clone().into(), format!("{source}: {problem}."), help);
    };
    if service.commands != 1 {
        let problem = format!(
            "kubelet.service has {} ExecStart commands, and systemd needs exactly one",
            service.commands
        );
        return refuse(
            service.source(),
            problem,
            "In a drop-in, put an empty `ExecStart=` line before the new command.",
        );
    }
    if kubelet.around_kubeadms_flags().is_none() {
        let is_read = service.environment_files.iter().any(|path| path == FLAGS_FILE);
        let variable = service.environment.get(FLAGS_VARIABLE);
        match variable.filter(|found| is_read && &*found.source.file != FLAGS_FILE) {
            Some(later) => refuse(
                later.source.clone(),
                format!(
                    "this replaces the {FLAGS_VARIABLE} of {FLAGS_FILE}, so no flag from there reaches kubelet.service"
                ),
                "Use KUBELET_EXTRA_ARGS for flags of your own.",
            ),
            None => refuse(
                service.source(),
                format!(
                    "kubelet.service does not pass on ${FLAGS_VARIABLE} from {FLAGS_FILE}, so settings would not arrive"
                ),
                DROP_IN_HELP,
            ),
        }
    }
    match kubelet.flag(flag::CONFIG) {
        None => refuse(
            service.source(),
            format!("kubelet.service has no --config, so it ignores {CONFIG_FILE}"),
            DROP_IN_HELP,
        ),
        Some(given) if kubelet.config.path != CONFIG_FILE => refuse(
            given.source.clone().unwrap_or_else(|| service.source()),
            format!(
                "kubelet.service has --config={}, so it ignores {CONFIG_FILE}, which kubeadm writes",
                given.value
            ),
            "Remove that flag, and put that file's fields in kubelet_extra_config. `kubejoin import` converts it.",
        ),
        Some(_) => {}
    }
    for path in service.missing_files.iter().filter(|path| is_joined || *path != FLAGS_FILE) {
        let message =
            format!("kubelet.service needs the environment file {path}, and does not start without it.");
        let finding = report.warn(
            Code::MissingFile,
            &Place::default(),
            message,
            "Create it, or put a - before its path in the unit.",
        );
        // kubejoin writes that file itself.
        if path != FLAGS_FILE {
            finding.stops(Stops::Kubelet);
        }
    }
    for error in &service.void_files {
        report.warn(Code::UnreadableNodeFile, &error.place(), error.to_string(), "Save it as UTF-8.");
    }
}

/// kubeadm does not pass these two flags itself. A later task may yet mend the unit, so `apply` only warns.
pub fn credentials(kubelet: &Kubelet, worker: &Worker, report: &mut Report) {
    // A unit without --config is not kubeadm's at all, which has been said.
    if kubelet.is_unit_assumed() || kubelet.flag(flag::CONFIG).is_none() {
        return;
    }
    // The request's own values are judged with its other settings.
    let is_requested = |names: &[&str]| names.iter().any(|name| worker.settings.contains_key(*name));
    let mut warn = |names: &[&str], path: &str, effect: &str, stops: Stops| {
        let name = flag::bare(names[0]);
        let given = names.iter().find_map(|name| kubelet.flag(name)).filter(|given| !given.value.is_empty());
        let problem = match given {
            _ if is_requested(names) => return,
            None => format!("has no --{name}"),
            // A node that has joined shows that the other file works.
            Some(given) if worker.is_joined() || absolute(&given.value, WORKING_FOLDER) == path => return,
            Some(given) => format!("has --{name}={}", given.value),
        };
        let source = given.and_then(|given| given.source.clone()).unwrap_or_else(|| kubelet.service.source());
        let message = format!("{source}: kubelet.service {problem}, so {effect}.");
        let help = format!("Give it --{name}={path}, as kubeadm's drop-in, 10-kubeadm.conf, does.");
        report.warn(Code::KubeletUnit, &source.into(), message, help).about(name).stops(stops);
    };
    let Some(join) = &worker.join else {
        return warn(&[flag::KUBECONFIG], KUBECONFIG, "the kubelet never contacts the cluster", Stops::Pods);
    };
    // Without that phase, someone else gives the kubelet its credentials.
    if join.skips("kubelet-start") {
        return;
    }
    let effect = "the kubelet never writes the file that kubeadm waits for, and the join cannot finish";
    warn(&[flag::KUBECONFIG], KUBECONFIG, effect, Stops::Join);
    let names = [flag::BOOTSTRAP_KUBECONFIG, flag::EXPERIMENTAL_BOOTSTRAP_KUBECONFIG];
    let effect = "the kubelet cannot ask for its certificate, and the join cannot finish";
    warn(&names, BOOTSTRAP_KUBECONFIG, effect, Stops::Join);
}
