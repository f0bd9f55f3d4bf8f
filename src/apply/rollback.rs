//! Plans putting back what the last changing `apply` replaced.

use super::change::Change;
use super::plan::{Plan, add_missing, digest};
use super::record::Record;
use super::{drain, running};
use crate::catalog::Release;
use crate::finding::{Code, Place, Report};
use crate::host::{IoFailure, KubeletFiles, Root};
use crate::render::Mode;
use crate::resolve::Base;

/// The plan, and the settings that the kubelet has after it.
pub fn plan(root: &Root, is_joined: bool, report: &mut Report) -> Result<(Option<Plan>, Base), IoFailure> {
    let (found, mut files) = (Record::load(root, report)?, KubeletFiles::on(root));
    let Some((record, undo)) =
        found.and_then(|record| Some((record.clone(), record.undo?))).filter(|_| is_joined)
    else {
        if !report.refuses() {
            let message = if is_joined {
                "There is nothing to roll back: no change is on record."
            } else {
                "There is nothing to roll back: the node has not joined."
            };
            report.warn(
                Code::NothingToRollBack,
                &Place::default(),
                message,
                "Only the last change to a joined node is kept. Apply an earlier request instead.",
            );
        }
        return Ok((None, running::base(&files, Release::NEWEST)?));
    };
    let mut changes = Vec::new();
    // Backwards, the node passes through the same states that were judged safe on the way here.
    for file in undo.files.iter().rev() {
        let own_mode = file.is_own.then_some(Mode::FILE);
        let Some(change) =
            Change::to(root, &file.path, file.before.as_deref(), own_mode, file.service.as_deref())?
        else {
            continue;
        };
        if change.before != file.before && !file.after.contains(&digest(change.before.as_deref())) {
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
        files = files.with(&file.path, file.before.as_deref());
        changes.push(Change { daemon_reload: file.daemon_reload, ..change });
    }
    let restored = running::base(&files, Release::NEWEST)?;
    let mut state_files = drain::stale_state(root, restored.effective(Release::NEWEST))?;
    add_missing(&mut state_files, &undo.state_files);
    let plan = Plan {
        owned: [record.owned.clone(), undo.owned.clone()],
        found: Some(record),
        missing_folders: Vec::new(),
        changes,
        is_joined,
        state_files,
        undo: [Some(undo), None],
        renews_record: true,
    };
    Ok((Some(plan), restored))
}
