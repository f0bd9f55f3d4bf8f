//! The kubelet's graceful shutdown against logind's limit.

use crate::catalog::field;
use crate::files::{FileError, paths};
use crate::finding::{Code, Report, Stops};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::systemd::conf_files::conf_lines;
use crate::types::Duration;

/// The kubelet raises logind's limit in 99-kubelet.conf, which a file that sorts later undoes.
pub fn check(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let effective = worker.effective();
    let by_priority = effective.get(field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY);
    let (name, seconds) = match by_priority.as_array().filter(|periods| !periods.is_empty()) {
        Some(periods) => (
            field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY,
            periods
                .iter()
                .filter_map(|period| period["shutdownGracePeriodSeconds"].as_i64())
                .fold(0, i64::saturating_add),
        ),
        None => (
            field::SHUTDOWN_GRACE_PERIOD,
            effective.duration(field::SHUTDOWN_GRACE_PERIOD).0 / Duration::SECOND.0,
        ),
    };
    let lines = conf_lines(&observed.files, "systemd/logind.conf.d")?;
    let last = lines
        .iter()
        .rfind(|line| line.key == "InhibitDelayMaxSec")
        .filter(|line| paths::file_name(&line.source.file) > "99-kubelet.conf");
    if let Some((line, limit)) =
        last.and_then(|line| Some((line, time_span(&line.value)?))).filter(|(_, limit)| *limit < seconds)
    {
        let message = format!(
            "{} keeps logind's InhibitDelayMaxSec at {limit} seconds, below the {seconds} of {name}. The kubelet then does not delay a shutdown at all.",
            line.source
        );
        let help = format!(
            "Set InhibitDelayMaxSec={seconds} in a file of /etc/systemd/logind.conf.d that has the same name or sorts later."
        );
        let finding = report.warn(Code::Overridden, &effective.place(name), message, help).about(name);
        if worker.settings.contains_key(name) {
            finding.stops(Stops::Setting).caused_by(&[name]);
        }
    }
    Ok(())
}

/// Whole seconds, from systemd's `30`, `30s` or `1min 30sec`. `None` for `infinity`.
fn time_span(text: &str) -> Option<i64> {
    let units = [
        ("minutes", "m"),
        ("minute", "m"),
        ("min", "m"),
        ("seconds", "s"),
        ("second", "s"),
        ("sec", "s"),
        (" ", ""),
    ];
    let go = units.iter().fold(text.to_owned(), |text, (long, short)| text.replace(long, short));
    go.parse().ok().or_else(|| Some(go.parse::<Duration>().ok()?.0 / Duration::SECOND.0))
}
