//! Keeps in the record what it takes to undo a change.

use super::files::Wanted;
use super::{Change, Comparison};
use crate::record::{Record, ReplacedFile, Undo, digest};

/// What `rollback` undoes afterwards. A run that was cut short, or an unproven fetch, is a part of the change.
pub fn last_change(wanted: &Wanted, comparison: &Comparison, found: Option<&Record>) -> Option<Undo> {
    let earlier = found.and_then(|record| record.undo.clone());
    if wanted.changes.is_empty() {
        return earlier;
    }
    let is_begun = found.is_some_and(|record| record.unfinished || record.unproven_fetch().is_some());
    Some(extended(if is_begun { earlier } else { None }, wanted, comparison))
}

/// Every change since the kubelet was last healthy, as one.
pub fn since_healthy(wanted: &Wanted, comparison: &Comparison, found: Option<&Record>) -> Option<Undo> {
    let earlier = found.and_then(|record| record.since_healthy.clone());
    if wanted.changes.is_empty() && !comparison.differs {
        return earlier;
    }
    Some(extended(if comparison.is_healthy { None } else { earlier }, wanted, comparison))
}

fn extended(earlier: Option<Undo>, wanted: &Wanted, comparison: &Comparison) -> Undo {
    let mut undo = earlier.unwrap_or_else(|| Undo { owned: wanted.before.clone(), ..Undo::default() });
    for path in comparison.state_files() {
        if !undo.state_files.contains(&path) {
            undo.state_files.push(path);
        }
    }
    for change in &wanted.changes {
        let earlier = undo.files.extract_if(.., |file| file.path == change.path).last();
        undo.files.push(replaced(earlier, change));
    }
    undo
}

fn replaced(earlier: Option<ReplacedFile>, change: &Change) -> ReplacedFile {
    let mut file = earlier.unwrap_or_else(|| ReplacedFile {
        path: change.path.clone(),
        before: change.before.clone(),
        after: Vec::new(),
        is_own: change.own_mode.is_some(),
        service: change.service.clone(),
        daemon_reload: change.daemon_reload,
        has_others_edit: false,
    });
    // An edit of one of kubejoin's own files is replaced by this change anyway.
    file.has_others_edit = !file.is_own && !file.is_as_left(change.before.as_deref());
    // Only what is there now, or will be, can be found later.
    file.after.retain(|known| *known == digest(change.before.as_deref()));
    file.after.push(digest(change.after.as_deref()));
    file
}
