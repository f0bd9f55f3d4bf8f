//! The runtime as a service: whether it runs what its files say, and whether it starts at boot.

use crate::files::FileError;
use crate::finding::{Code, Place, Report, Stops};
use crate::resolve::{KnownNode, RunningRuntime, Unapplied, Worker};
use crate::systemd::starts_at_boot;

pub fn check(worker: &Worker, known: &KnownNode<'_>, report: &mut Report) -> Result<(), FileError> {
    let Some(running) = &known.runtime else {
        // `converge` enables it, and `status` asks systemd.
        if known.observed.service.is_none() && !super::runtime::may_be_second_containerd(worker) {
            for daemon in
                worker.registration.runtime.iter().flat_map(|runtime| runtime.descriptor().daemons())
            {
                if !starts_at_boot(&known.observed.files, daemon.unit)? {
                    not_enabled(daemon.unit, report);
                }
            }
        }
        return Ok(());
    };
    if let Some(at) = &worker.configure_runtime
        && !running.has_known_files
        && worker.registration.runtime.is_some()
    {
        let message = format!(
            "configure_runtime edits the config of containerd.service, which does not listen at {}.",
            running.service.socket
        );
        report.error(Code::NoEffect, at, message, "Configure the runtime at that socket yourself.");
    }
    unapplied_edits(running, report);
    Ok(())
}

pub fn not_enabled(unit: &str, report: &mut Report) {
    let message = format!("{unit}.service is not enabled, so no pod would start after the next boot.");
    let help = format!("`kubejoin converge` enables it, and so does `systemctl enable {unit}`.");
    report.warn(Code::RuntimeDown, &Place::default(), message, help).stops(Stops::NextBoot);
}

pub fn unapplied_edits(running: &RunningRuntime, report: &mut Report) {
    for value in running.unapplied.iter().filter(|value| !value.is_due) {
        let message = format!("A restart of the container runtime is due. {}", difference(value));
        let help = format!(
            "Undo that edit. Or request it as {}, and `kubejoin converge` puts it into effect.",
            value.option
        );
        report.warn(Code::RuntimeChange, &Place::option(value.option), message, help).stops(Stops::NextBoot);
    }
}

pub(super) fn difference(value: &Unapplied) -> String {
    format!(
        "It runs with the {} {}, and its files say {}.",
        value.option.replace('_', " "),
        value.running,
        value.in_files
    )
}
