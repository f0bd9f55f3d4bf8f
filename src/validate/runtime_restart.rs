//! Whether a container runtime that works now would come back from a restart.

use super::running_runtime::difference;
use crate::files::{FileError, Files, Seen};
use crate::finding::{Code, Place, Report, listed};
use crate::record::Restart;
use crate::resolve::KnownNode;
use crate::runtime::{self, Harm, RuntimeFiles};
use crate::systemd::{Service, restarts_with};
use crate::types::Runtime;

const UNDO: &str = "Correct that, or undo the edit. The running runtime has not read it yet.";

/// `planned` are the node's files as the restart will find them.
pub fn check(
    known: &KnownNode<'_>,
    planned: &dyn Files,
    restarts: &[Restart],
    report: &mut Report,
) -> Result<(), FileError> {
    let Some(runtime) = known.facts.container_runtime else { return Ok(()) };
    let is_restarted =
        |unit: &str| restarts.iter().any(|restart| restart.service == unit && !restart.only_reload);
    if !runtime.descriptor().daemons().any(|daemon| is_restarted(daemon.unit)) {
        return Ok(());
    }
    let now = known.runtimes().config(runtime);
    let next = RuntimeFiles { files: planned, ..known.runtimes() }.config(runtime);
    let mut refuse = |problem: String| {
        let message = format!("{runtime} is not restarted, since it would not work afterwards. {problem}");
        report.error(Code::BrokenRuntimeConfig, &Place::default(), message, UNDO);
    };
    let is_known_to_fail = now.faults.iter().any(|fault| fault.harm == Harm::NoDaemon);
    for daemon in runtime.descriptor().daemons().filter(|daemon| is_restarted(daemon.unit)) {
        let Some(started) = known.observed.start_time(daemon.unit)? else { continue };
        if let Some(problem) = unit_fault(planned, daemon.unit)? {
            refuse(problem);
        } else if !is_known_to_fail && let Some(problem) = rejection(known, daemon.unit)? {
            refuse(problem);
        } else if let Some(source) = &next.unknown_snapshotter
            && known
                .observed
                .files
                .metadata(&source.file)
                .known()?
                .is_some_and(|file| file.modified > started)
        {
            refuse(format!("{source} names a snapshotter that is neither built in nor among proxy_plugins."));
        }
    }
    for fault in next.faults.iter().filter(|fault| fault.harm.stops_all_pods()) {
        let at = Place::from(fault.source.clone());
        if !report.refuses() {
            report.error(Code::BrokenRuntimeConfig, &at, fault.to_string(), format!("{}.", fault.remedy));
        }
    }
    // Another driver needs a drain, which has its own finding.
    for value in known.runtime.iter().flat_map(|running| &running.unapplied) {
        if !value.is_due && next.pause_image.as_ref() == Some(&value.in_files) {
            let message =
                format!("Restarting {runtime} would put someone's edit into effect. {}", difference(value));
            let help = "Undo that edit, or request its image as pause_image.";
            report.error(Code::RuntimeChange, &Place::option(value.option), message, help);
        }
    }
    let (docker, containerd) = (Runtime::Docker.puller().unit, Runtime::Containerd.puller().unit);
    if !known.is_joined() && is_restarted(docker) {
        docker_containers(known, "Restarting Docker", report)?;
    } else if is_restarted(containerd) && restarts_with(planned, docker, containerd)? {
        docker_containers(known, "Restarting containerd restarts Docker too, which", report)?;
    }
    Ok(())
}

fn unit_fault(files: &dyn Files, unit: &'static str) -> Result<Option<String>, FileError> {
    let Some(service) = Service::read(files, unit).known()? else { return Ok(None) };
    if service.commands != 1 {
        return Ok(Some(format!("{} gives it a second ExecStart command.", service.source())));
    }
    if let Some(path) = service.missing_files.first() {
        return Ok(Some(format!("Its unit needs the environment file {path}, which is missing.")));
    }
    match service.program() {
        Some(program) if program.starts_with('/') && !files.exists(&program)? => {
            Ok(Some(format!("{} starts {program}, which is missing.", service.source())))
        }
        _ => Ok(None),
    }
}

/// What the installed daemon itself says of its files as they are.
fn rejection(known: &KnownNode<'_>, unit: &'static str) -> Result<Option<String>, FileError> {
    let Some(command) = runtime::config_check(&known.observed.files, unit)? else { return Ok(None) };
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    let Seen::Unreadable(error) = known.observed.ask(&command) else { return Ok(None) };
    // Docker before 23 has no such check.
    Ok(Some(error.to_string()).filter(|said| !said.contains("unknown flag: --validate")))
}

/// For those that are no pods, which a drain could move. `cause` begins the message.
fn docker_containers(known: &KnownNode<'_>, cause: &str, report: &mut Report) -> Result<(), FileError> {
    if runtime::has_live_restore(&known.observed.files) || known.observed.start_time("docker")?.is_none() {
        return Ok(());
    }
    let names = known.observed.ask(&["docker", "ps", "--format={{.Names}}"]).known()?.unwrap_or_default();
    if !names.trim().is_empty() {
        let message = format!("{cause} would stop its containers: {}.", listed(names.lines(), "and"));
        let help = "Stop them first, or switch on live-restore in daemon.json and reload Docker.";
        report.error(Code::WouldLoseData, &Place::option("configure_runtime"), message, help);
    }
    Ok(())
}
