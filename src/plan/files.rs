//! The step that replaces files, planned so that a run can be cut short anywhere.

use std::time::Duration;

use super::change::{Action, Change};
use super::runtime::dependent_services;
use crate::files::FileError;
use crate::files::paths::{CONFIG_FILE, FLAGS_FILE, INSTANCE_CONFIG, RECORD};
use crate::node::{KUBELET, Moment};
use crate::observe::Observed;
use crate::record::{self, Owned, Record, ReplacedFile, Restart, Undo, digest, restarts};

/// What `apply` or `rollback` wants of the node's files.
pub struct Wanted {
    /// What is kubejoin's before, and what will be.
    pub owned: [Owned; 2],
    pub folders: Vec<String>,
    /// In the order of writing.
    pub changes: Vec<Change>,
    /// The manager state that the changes make stale.
    pub state_files: Vec<String>,
    /// Whether the record must be written even if nothing else is.
    pub renews_record: bool,
    /// Whether the changes to the kubelet's own files call for its restart.
    pub restarts_kubelet: bool,
    /// Whether the files as they are now are known to work.
    pub is_healthy: bool,
    pub kubelet_release: Option<String>,
}

pub struct FileChanges {
    pub folders: Vec<String>,
    pub changes: Vec<Change>,
    /// Whether it counts as a change. The record alone may be brought up to date without that.
    pub changes_anything: bool,
    /// What is due afterwards, in order.
    pub restarts: Vec<Restart>,
    /// Where a run that was killed may have left a temporary file.
    pub to_sweep: Vec<String>,
    pub found: Option<Record>,
    /// The record while the files are replaced, with both the old and the new values as kubejoin's.
    pub during: Record,
    pub after: Record,
}

impl FileChanges {
    pub fn actions(&self) -> impl Iterator<Item = (&String, Action)> {
        let folders = self.folders.iter().map(|path| (path, Action::Create));
        folders.chain(self.changes.iter().map(|change| (&change.path, change.action)))
    }
}

/// For a caller that does not check health: whether the kubelet has run on the recorded files for a while.
pub fn has_run(observed: &Observed) -> Result<bool, FileError> {
    const LONG_ENOUGH: Duration = Duration::from_secs(60);
    let uptime =
        observed.running.as_ref().and_then(|running| running.uptime_since(KUBELET, &Moment::default()));
    Ok(!observed.has_restart_due()? && uptime.is_some_and(|uptime| uptime > LONG_ENOUGH))
}

impl Wanted {
    /// `undo` is what `rollback` can undo while the files are replaced, and afterwards.
    pub fn planned(self, undo: [Option<Undo>; 2], observed: &Observed) -> Result<FileChanges, FileError> {
        let (found, restarts) = (observed.record()?, self.restarts(observed)?);
        let since_healthy = self
            .since_healthy(found)
            .filter(|_| observed.facts.joined == Some(true) && observed.running.is_some());
        let Self { owned: [before, after], folders, changes, renews_record, kubelet_release, .. } = self;
        let nothing = Owned::default();
        let [was, is] = [found.map_or(&nothing, |record| &record.owned), &after]
            .map(|owned| (&owned.flags, &owned.fields, &owned.files));
        let changes_anything = !changes.is_empty()
            || !folders.is_empty()
            || was != is
            || renews_record
            || found.is_some_and(|record| record.unfinished);
        let own_files =
            [&before, &after].into_iter().flat_map(|owned| owned.files.iter().chain(&owned.join_file));
        let to_sweep = own_files
            .cloned()
            .chain([CONFIG_FILE, FLAGS_FILE, INSTANCE_CONFIG, RECORD].map(str::to_owned))
            .collect();
        let [undo_during, undo_after] = undo;
        let during = Record {
            format: record::FORMAT,
            owned: before.on_the_way_to(&after),
            unfinished: true,
            restarts: if observed.running.is_some() { restarts.clone() } else { Vec::new() },
            config_modified: None,
            undo: undo_during,
            kubelet_release,
            since_healthy,
            kubeadm_version: match observed.facts.joined {
                Some(true) => found.and_then(|record| record.kubeadm_version.clone()),
                _ => observed.facts.kubernetes_version.map(|version| version.to_string()),
            },
            failed: found
                .and_then(|record| record.failed.clone())
                .filter(|_| observed.facts.joined == Some(true)),
        };
        let after = Record { owned: after, unfinished: false, undo: undo_after, ..during.clone() };
        Ok(FileChanges {
            folders,
            changes,
            changes_anything,
            restarts,
            to_sweep,
            found: found.cloned(),
            during,
            after,
        })
    }

    /// Under `--root` there are no processes to ask, so only this run's changes count.
    fn restarts(&self, observed: &Observed) -> Result<Vec<Restart>, FileError> {
        let mut due = Vec::new();
        if let Some((running, record)) = observed.running.as_ref().zip(observed.record()?) {
            due.extend(record.restarts.iter().filter(|restart| running.is_due(restart)).cloned());
            if observed
                .refreshed()?
                .is_some_and(|age| !running.has_started_since(KUBELET, &running.now.minus(age)))
            {
                restarts::require(&mut due, KUBELET, false, &[]);
            }
        }
        for change in &self.changes {
            if let Some(service) =
                change.service.as_ref().filter(|service| self.restarts_kubelet || *service != KUBELET)
            {
                restarts::require(&mut due, service, change.daemon_reload, &[]);
            }
        }
        for service in dependent_services(observed, &self.changes)? {
            restarts::require(&mut due, service, false, &[]);
        }
        let is_listed = |file: &String| due.iter().any(|restart| restart.remove_while_stopped.contains(file));
        if !self.state_files.iter().all(is_listed) && (observed.running.is_some() || !self.changes.is_empty())
        {
            restarts::require(&mut due, KUBELET, false, &self.state_files);
        }
        due.retain(|restart| observed.facts.joined == Some(true) || restart.service != KUBELET);
        Ok(due)
    }

    /// What `rollback` undoes once this is done on a joined node. A run that was cut short is a part of it.
    pub fn undo(&self, found: Option<&Record>) -> Option<Undo> {
        let earlier = found.and_then(|record| record.undo.clone());
        let is_begun = self.changes.is_empty() || found.is_some_and(|record| record.unfinished);
        self.added_to(earlier.filter(|_| is_begun))
    }

    /// If someone else has changed one of the files since, going back past that would undo their work.
    fn since_healthy(&self, found: Option<&Record>) -> Option<Undo> {
        let is_theirs = |file: &ReplacedFile| {
            self.changes
                .iter()
                .any(|change| change.path == file.path && !file.is_as_left(change.before.as_deref()))
        };
        let earlier = found.and_then(|record| record.since_healthy.clone());
        self.added_to(earlier.filter(|earlier| {
            self.changes.is_empty() || !self.is_healthy && !earlier.files.iter().any(is_theirs)
        }))
    }

    fn added_to(&self, earlier: Option<Undo>) -> Option<Undo> {
        if self.changes.is_empty() {
            return earlier;
        }
        let mut undo = earlier.unwrap_or_else(|| Undo { owned: self.owned[0].clone(), ..Undo::default() });
        add_missing(&mut undo.state_files, &self.state_files);
        for change in &self.changes {
            let earlier = undo.files.extract_if(.., |file| file.path == change.path).last();
            let mut file = earlier.unwrap_or_else(|| ReplacedFile {
                path: change.path.clone(),
                before: change.before.clone(),
                after: Vec::new(),
                is_own: change.own_mode.is_some(),
                service: change.service.clone(),
                daemon_reload: change.daemon_reload,
            });
            // Only what is there now, or will be, can be found later.
            file.after.retain(|known| *known == digest(change.before.as_deref()));
            file.after.push(digest(change.after.as_deref()));
            undo.files.push(file);
        }
        Some(undo)
    }
}

pub fn add_missing(paths: &mut Vec<String>, more: &[String]) {
    for path in more {
        if !paths.contains(path) {
            paths.push(path.clone());
        }
    }
}
