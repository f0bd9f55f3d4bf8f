//! The first kubelets with `--config-dir` exit on that flag, unless a variable unlocks it.

use super::pre_start::{Need, excuse};
use crate::catalog::{Behaviour, Flag, flag};
use crate::files::paths::FLAGS_FILE;
use crate::finding::{Code, Place, Report, Severity, Stops};
use crate::resolve::{OnNode, Worker};

const VARIABLE: &str = "KUBELET_CONFIG_DROPIN_DIR_ALPHA";

/// Whether the flag would stop this kubelet. Any value of the variable will do, even an empty one.
pub fn are_locked(worker: &Worker) -> bool {
    let release = worker.target.kubelet;
    if release.has(Behaviour::DropIns) || Flag::find(flag::bare(flag::CONFIG_DIR), release).is_none() {
        return false;
    }
    let Some(node) = &worker.node else { return true };
    let service = &node.others.service;
    // A wrapper such as `env` can set it too.
    let is_in_command = service.words().iter().any(|word| word.value.contains(&format!("{VARIABLE}=")));
    service.variable(VARIABLE).is_none() && !is_in_command
}

/// For a flag that others give. The request's own has its error already.
pub fn check(worker: &Worker, node: &OnNode, report: &mut Report) {
    let Some(given) = node.others.flag(flag::CONFIG_DIR).filter(|given| !given.value.is_empty()) else {
        return;
    };
    if !are_locked(worker) {
        return;
    }
    let service = &node.others.service;
    let source = given.source.clone().unwrap_or_else(|| service.source());
    let message = format!(
        "{source}: with --config-dir, the kubelet {} starts only if {VARIABLE} is in its environment.",
        worker.target.kubelet
    );
    let help = format!(
        "Add `Environment={VARIABLE}=on` to the unit, or remove the flag. systemd drops a name that has no =."
    );
    let finding = report.warn(Code::KubeletUnit, &Place::from(source), message, help).stops(Stops::Kubelet);
    // systemd reads the environment files anew for each command.
    for path in service.environment_files.iter().filter(|path| *path != FLAGS_FILE) {
        if finding.severity != Severity::Note {
            excuse(finding, worker, Need::Path(path));
        }
    }
}
