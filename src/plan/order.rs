//! Orders the kubelet's files so that a restart between any two writes still starts, with its settings.

use super::change::Change;
use crate::files::{FileError, Files, PlannedFiles};
use crate::finding::Report;
use crate::resolve::Worker;
use crate::settings::{Base, same_setting};
use crate::validate;

/// No fixed order is right: a setting that moves between files must arrive before it leaves, and a
/// gate must be on before the field that needs it. There are at most four files, so each mix is judged.
pub fn safest(changes: Vec<Change>, files: &dyn Files, worker: &Worker) -> Result<Vec<Change>, FileError> {
    const MOST_FILES: usize = 6;
    if !(2..=MOST_FILES).contains(&changes.len()) {
        return Ok(changes);
    }
    let (release, all) = (worker.target.kubelet, (1_usize << changes.len()) - 1);
    let state = |written: usize| {
        let done = changes.iter().enumerate().filter(|(index, _)| written >> index & 1 == 1);
        Base::of_files(
            &done.fold(PlannedFiles::over(files), |files, (_, change)| {
                files.with(&change.path, change.after.as_deref())
            }),
            release,
        )
    };
    let states = (0..=all).map(state).collect::<Result<Vec<_>, _>>()?;
    let faults = |written: usize| {
        let [before, between, after] = [0, written, all].map(|written| states[written].effective(release));
        let is_lost = |name: &&String| {
            same_setting(name, &before.get(name), &after.get(name))
                && !same_setting(name, &between.get(name), &after.get(name))
        };
        let mut report = Report::default();
        validate::start_up(between, &worker.facts, &mut report);
        report.finish().len() + worker.settings.keys().filter(is_lost).count()
    };
    // For each set of written files, the fewest faults from there to the end, and the file to write next.
    let mut best = vec![(0, 0); all + 1];
    for written in (0..all).rev() {
        let choices = (0..changes.len()).filter(|index| written >> index & 1 == 0);
        let (ahead, next) =
            choices.map(|index| (best[written | 1 << index].0, index)).min().unwrap_or_default();
        best[written] = (ahead + faults(written), next);
    }
    let mut written = 0;
    let in_order = changes.iter().map(|_| {
        let next = best[written].1;
        written |= 1 << next;
        changes[next].clone()
    });
    Ok(in_order.collect())
}
