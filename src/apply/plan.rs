//! A list of changes, and carrying it out so that a run can be cut short anywhere.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::change::Change;
use super::disk;
use super::record::{self, Owned, Record, ReplacedFile, Undo};
use super::restarts::{self, KUBELET, Restart};
use crate::host::{CONFIG_FILE, FLAGS_FILE, IoFailure, Moment, Root};
use crate::render::Mode;
use crate::types::sha256;

/// A dry run is a plan that is not carried out.
pub struct Plan {
    /// The record as it was found, or `None` if there was none to use.
    pub found: Option<Record>,
    /// What was kubejoin's before, and what will be.
    pub owned: [Owned; 2],
    pub missing_folders: Vec<String>,
    /// In the order of writing.
    pub changes: Vec<Change>,
    pub is_joined: bool,
    pub state_files: Vec<String>,
    /// What `rollback` can undo while the files are replaced, and afterwards.
    pub undo: [Option<Undo>; 2],
    /// Whether the record must be written even if nothing else is.
    pub renews_record: bool,
}

impl Plan {
    pub fn changes_anything(&self) -> bool {
        let recorded = self.found.as_ref().map(|record| &record.owned);
        let nothing = Owned::default();
        let [was, is] = [recorded.unwrap_or(&nothing), &self.owned[1]]
            .map(|owned| (&owned.flags, &owned.fields, &owned.files));
        !self.changes.is_empty()
            || !self.missing_folders.is_empty()
            || was != is
            || self.renews_record
            || self.found.as_ref().is_some_and(|record| record.unfinished)
    }

    /// What is due once the plan is carried out. Below `--root` there are no processes to ask.
    pub fn restarts(&self, root: &Root) -> Vec<Restart> {
        let earlier = self.found.iter().filter(|_| root.is_live()).flat_map(|record| &record.restarts);
        let mut due: Vec<Restart> = earlier.filter(|restart| restart.is_due()).cloned().collect();
        if let Some(age) =
            self.found.as_ref().and_then(|record| refreshed(root, record)).filter(|_| root.is_live())
            && !Moment::ago(age).precedes_start_of(KUBELET)
        {
            restarts::require(&mut due, KUBELET, false, &[]);
        }
        for change in &self.changes {
            if let Some(service) = &change.service {
                restarts::require(&mut due, service, change.daemon_reload, &[]);
            }
        }
        let is_listed = |file: &String| due.iter().any(|restart| restart.remove_while_stopped.contains(file));
        if !self.state_files.iter().all(is_listed) && (root.is_live() || !self.changes.is_empty()) {
            restarts::require(&mut due, KUBELET, false, &self.state_files);
        }
        due.retain(|restart| self.is_joined || restart.service != KUBELET);
        due
    }

    /// Makes this plan the one that `rollback` undoes. A run that was cut short counts as a part of it.
    pub fn keep_for_rollback(&mut self) {
        let earlier = self.found.as_ref().and_then(|record| record.undo.clone()).filter(|_| self.is_joined);
        let undo = if self.changes.is_empty() || !self.is_joined {
            earlier
        } else {
            let begun = earlier.filter(|_| self.found.as_ref().is_some_and(|record| record.unfinished));
            let mut undo = begun.unwrap_or_else(|| Undo { owned: self.owned[0].clone(), ..Undo::default() });
            add_missing(&mut undo.state_files, &self.state_files);
            for change in &self.changes {
                let mut file =
                    undo.files.extract_if(.., |file| file.path == change.path).last().unwrap_or_else(|| {
                        ReplacedFile {
                            path: change.path.clone(),
                            before: change.before.clone(),
                            after: Vec::new(),
                            is_own: change.own_mode.is_some(),
                            service: change.service.clone(),
                            daemon_reload: change.daemon_reload,
                        }
                    });
                file.after.push(digest(change.after.as_deref()));
                undo.files.push(file);
            }
            Some(undo)
        };
        self.undo = [undo.clone(), undo];
    }

    /// Every file is prepared before any is replaced, so a full disk changes nothing. The record is
    /// written first with both the old and the new values as kubejoin's, and last with only the new.
    pub fn carry_out(&self, root: &Root, restarts: &[Restart]) -> Result<(), IoFailure> {
        let [before, after] = &self.owned;
        let own_files = self
            .owned
            .iter()
            .flat_map(|owned| owned.files.iter().chain(&owned.join_file))
            .map(String::as_str);
        own_files.chain([CONFIG_FILE, FLAGS_FILE, record::PATH]).for_each(|path| disk::sweep(root, path));

        let restarts = if root.is_live() { restarts.to_vec() } else { Vec::new() };
        let mut record = Record {
            format: record::FORMAT,
            owned: before.on_the_way_to(after),
            unfinished: true,
            restarts,
            config_modified: None,
            undo: self.undo[0].clone(),
        };
        let save = |record: &Record| {
            disk::prepare(root, record::PATH, Some(&record.to_text()), Some(Mode::SECRET))?.commit()
        };
        for folder in &self.missing_folders {
            disk::make_folder(root, folder, Mode::DIRECTORY)?;
        }
        if !self.changes.is_empty() {
            let prepare =
                |change: &Change| disk::prepare(root, &change.path, change.after.as_deref(), change.own_mode);
            let prepared = self.changes.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
            save(&record)?;
            prepared.into_iter().try_for_each(disk::Prepared::commit)?;
        }
        for restart in &mut record.restarts {
            restart.since.get_or_insert_with(Moment::now);
        }
        let config_modified = config_modified(root).filter(|_| !after.unrestored.is_empty());
        let record = Record {
            owned: after.clone(),
            unfinished: false,
            config_modified,
            undo: self.undo[1].clone(),
            ..record
        };
        if self.changes.is_empty() && self.found.as_ref() == Some(&record) { Ok(()) } else { save(&record) }
    }
}

pub fn add_missing(paths: &mut Vec<String>, more: &[String]) {
    for path in more {
        if !paths.contains(path) {
            paths.push(path.clone());
        }
    }
}

pub fn digest(content: Option<&str>) -> Option<String> {
    content.map(|content| sha256(content.as_bytes()))
}

fn config_modified(root: &Root) -> Option<(i64, i64)> {
    let file = root.resolve(CONFIG_FILE).and_then(|real| real.metadata()).ok()?;
    Some((file.mtime(), file.mtime_nsec()))
}

/// How long ago kubeadm wrote the kubelet's config, if it has done so since a refresh became due.
pub fn refreshed(root: &Root, record: &Record) -> Option<Duration> {
    record.config_modified.filter(|written| Some(*written) != config_modified(root))?;
    let modified = root.resolve(CONFIG_FILE).and_then(|real| real.metadata()?.modified());
    Some(modified.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default())
}
