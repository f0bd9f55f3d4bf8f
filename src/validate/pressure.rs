//! Eviction thresholds against what the machine has free now.

use super::admission::KnownPods;
use super::drain::{DrainReason, RESTART, Transition};
use crate::catalog::{field, flag};
use crate::files::{FileError, Files, paths};
use crate::finding::{Code, Finding, Report, Severity};
use crate::node::hardware;
use crate::resolve::{KnownNode, Worker};
use crate::settings::{Effective, threshold_of};
use crate::system::Usage;
use crate::types::{Quantity, Runtime};

const SIGNALS: [&str; 6] = [
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "pid.available",
];

/// A threshold that the machine is past.
struct Breach {
    setting: &'static str,
    signal: &'static str,
    threshold: f64,
    usage: Usage,
}

impl Breach {
    fn describe(&self) -> String {
        let Self { setting, signal, threshold, usage } = self;
        let is_bytes = signal.ends_with("fs.available") || signal.starts_with("memory");
        let shown = |amount: f64| if is_bytes { Quantity(amount).as_memory() } else { amount.to_string() };
        format!(
            "{setting} asks for {} of {signal}, and the machine has {} free of {}",
            shown(*threshold),
            shown(usage.available),
            shown(usage.capacity)
        )
    }

    fn finding(&self, severity: Severity, effective: Effective<'_>) -> Finding {
        let message = format!("{}. The kubelet would evict pods, and start none.", self.describe());
        let help = "Lower the threshold, or free enough on the machine first.".to_owned();
        let mut finding =
            Finding::new(severity, Code::ExceedsMachine, &effective.place(self.setting), message, help);
        finding.about(self.setting).about(self.signal);
        finding
    }
}

/// The kubelet's own clean-up of images may get the machine back under a default threshold, so that is a warning.
pub fn before_join(worker: &Worker, known: &KnownNode<'_>, report: &mut Report) -> Result<(), FileError> {
    for breach in breaches(worker.effective(), known)? {
        let is_requested =
            worker.settings.get(breach.setting).is_some_and(|asked| !asked.value[breach.signal].is_null());
        let severity = if is_requested { Severity::Error } else { Severity::Warning };
        report.add(breach.finding(severity, worker.effective()));
    }
    Ok(())
}

/// The thresholds that a restart brings in. Those that no drain could meet go to `report`.
pub fn after_restart(
    transition: &Transition<'_>,
    known: &KnownNode<'_>,
    pods: &KnownPods<'_>,
    report: &mut Report,
) -> Result<Vec<DrainReason>, FileError> {
    let mut reasons = Vec::new();
    if !transition.changes_eviction() {
        return Ok(reasons);
    }
    for breach in breaches(transition.after, known)? {
        if breach.threshold <= threshold(transition.before, breach.setting, breach.signal, breach.usage) {
            continue;
        }
        match pods.names(|pod| pod.is_drained()) {
            Some(names) if breach.threshold < breach.usage.capacity => {
                let message = format!("{}. The kubelet would evict {names}.", breach.describe());
                reasons.push(transition.reason_saying(breach.setting, message, RESTART));
            }
            _ => _ = report.add(breach.finding(Severity::Error, transition.after)),
        }
    }
    Ok(reasons)
}

impl Transition<'_> {
    pub fn changes_eviction(&self) -> bool {
        let settings = [field::EVICTION_HARD, field::EVICTION_SOFT, field::MERGE_DEFAULT_EVICTION_SETTINGS];
        settings.iter().any(|name| self.changed(name).is_some())
    }
}

fn breaches(effective: Effective<'_>, known: &KnownNode<'_>) -> Result<Vec<Breach>, FileError> {
    let mut breaches = Vec::new();
    for signal in SIGNALS {
        let Some(usage) = usage(signal, effective, known)? else { continue };
        for setting in [field::EVICTION_HARD, field::EVICTION_SOFT] {
            let threshold = threshold(effective, setting, signal, usage);
            // A file system that makes its inodes as it goes counts none.
            if usage.available < threshold && usage.capacity > 0.0 {
                breaches.push(Breach { setting, signal, threshold, usage });
            }
        }
    }
    Ok(breaches)
}

fn threshold(effective: Effective<'_>, setting: &str, signal: &str, usage: Usage) -> f64 {
    if setting == field::EVICTION_HARD {
        effective.kept_free(signal, Quantity(usage.capacity))
    } else {
        threshold_of(&effective.get(setting)[signal], Quantity(usage.capacity))
    }
}

/// `None` where the machine does not tell.
fn usage(signal: &str, effective: Effective<'_>, known: &KnownNode<'_>) -> Result<Option<Usage>, FileError> {
    let files = &known.observed.files;
    let folder = match signal.split('.').next() {
        Some("nodefs") => paths::state_file(&effective.text(flag::ROOT_DIR), ""),
        Some("imagefs") => {
            known.facts.container_runtime.unwrap_or(Runtime::Containerd).descriptor().image_folder.to_owned()
        }
        Some("memory") => {
            let both = known.facts.memory.zip(hardware::working_set(files)?);
            return Ok(both.map(|(memory, used)| Usage { capacity: memory.0, available: memory.0 - used }));
        }
        _ => return process_ids(files),
    };
    let disk = known.observed.disk_usage(&folder).known()?;
    Ok(disk.map(|disk| if signal.ends_with(".inodesFree") { disk.inodes } else { disk.bytes }))
}

fn process_ids(files: &dyn Files) -> Result<Option<Usage>, FileError> {
    let mut limits = Vec::new();
    for path in ["/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"] {
        limits.extend(hardware::one_line(files, path).known()?.and_then(|limit| limit.parse::<f64>().ok()));
    }
    let load = hardware::one_line(files, "/proc/loadavg").known()?.unwrap_or_default();
    let used = load.split_once('/').and_then(|(_, rest)| rest.split(' ').next()?.parse::<f64>().ok());
    let both = limits.into_iter().reduce(f64::min).zip(used);
    Ok(both.map(|(capacity, used)| Usage { capacity, available: capacity - used }))
}
