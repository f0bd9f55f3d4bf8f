//! Plans putting back what the last changing `apply` replaced.

use super::change::Change;
use super::files::{Wanted, add_missing, has_run};
use super::{FilePlan, HostChanges};
use crate::catalog::Release;
use crate::files::{FileError, Mode, PlannedFiles};
use crate::finding::{Code, Place, Report};
use crate::node::Kubelet;
use crate::observe::Observed;
use crate::record::{Record, Undo};
use crate::settings::Base;
use crate::types::Version;
use crate::validate::{self, drain};

/// `None` if there is nothing to roll back.
pub fn rollback(observed: &Observed, report: &mut Report) -> Result<Option<FilePlan>, FileError> {
    let is_joined = observed.facts.joined == Some(true);
    let Some((record, undo)) =
        observed.record()?.and_then(|record| Some((record, record.undo.as_ref()?))).filter(|_| is_joined)
    else {
        if !report.refuses() {
            let why = if is_joined { "no change is on record" } else { "the node has not joined" };
            let help = "Only the last change to a joined node is kept. Apply an earlier request instead.";
            report.warn(
                Code::NothingToRollBack,
                &Place::default(),
                format!("There is nothing to roll back: {why}."),
                help,
            );
        }
        return Ok(None);
    };
    restore(record, undo, observed, report).map(Some)
}

/// Goes back to the last state that was seen healthy. `None` if the files are in that state.
pub fn rollback_to_healthy(observed: &Observed, report: &mut Report) -> Result<Option<FilePlan>, FileError> {
    let Some((record, undo)) =
        observed.record()?.and_then(|record| Some((record, record.since_healthy.as_ref()?)))
    else {
        return Ok(None);
    };
    Ok(Some(restore(record, undo, observed, report)?).filter(|plan| !plan.files.changes.is_empty()))
}

fn restore(
    record: &Record,
    undo: &Undo,
    observed: &Observed,
    report: &mut Report,
) -> Result<FilePlan, FileError> {
    let (mut changes, mut files) = (Vec::new(), PlannedFiles::over(&observed.files));
    // Backwards, the node passes through the same states that were judged safe on the way here.
    for file in undo.files.iter().rev() {
        let (before, own_mode) = (file.before.as_deref(), file.is_own.then_some(Mode::FILE));
        let Some(change) =
            Change::to(&observed.files, &file.path, before, own_mode, file.service.as_deref())?
        else {
            continue;
        };
        if !file.is_as_left(change.before.as_deref()) {
            let message = format!(
                "{} has changed since the last apply, and a rollback would undo that too.",
                file.path
            );
            report.error(
                Code::StaleRollback,
                &Place::default(),
                message,
                "Apply the earlier request instead.",
            );
        }
        files = files.with(&file.path, before);
        changes.push(Change { daemon_reload: file.daemon_reload, ..change });
    }

    let restored = Kubelet::read(&files)?;
    let recorded = || record.kubelet_release.as_ref()?.parse::<Version>().ok();
    let release = observed.facts.kubelet_version.or_else(recorded).map(|version| version.release);
    report.waivers.allow.clone_from(&undo.owned.allow);
    match release {
        Some(release) => {
            validate::rollback::check([observed.kubelet()?, &restored], release, &observed.facts, report)?
        }
        None => {
            let message =
                "The kubelet's version is not known, so the settings that come back are not judged.";
            report.note(
                Code::NotChecked,
                &Place::default(),
                message,
                "Check that the kubelet stays up after its restart.",
            );
        }
    }
    let release = release.unwrap_or(Release::NEWEST);
    let base = Base::of_kubelet(&restored, release);
    let mut state_files = drain::stale_state(&observed.files, base.effective(release), report)?;
    add_missing(&mut state_files, &undo.state_files);
    let wanted = Wanted {
        owned: [record.owned.clone(), undo.owned.clone()],
        folders: Vec::new(),
        changes,
        state_files,
        renews_record: true,
        restarts_kubelet: true,
        is_healthy: has_run(observed)?,
        kubelet_release: record.kubelet_release.clone(),
    };
    let files = wanted.planned([Some(undo.clone()), None], observed)?;
    Ok(FilePlan {
        files,
        host: HostChanges::default(),
        health_url: base.effective(release).health_url(),
        refresh_command: None,
        outcome_digest: String::new(),
    })
}
