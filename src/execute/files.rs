//! Replaces files, and keeps the record true at every point in between.

use super::Executor;
use crate::files::paths::{CONFIG_FILE, RECORD};
use crate::files::{FileError, Files, Mode};
use crate::node::KUBELET;
use crate::plan::{Change, FileChanges};
use crate::record::{FailedChange, Record, digest, restarts};

impl Executor<'_> {
    /// Every file is prepared before any is replaced, so a full disk changes nothing.
    pub(super) fn write_files(&mut self, planned: &FileChanges) -> Result<(), FileError> {
        let disk = &self.system.disk;
        self.record.clone_from(&planned.found);
        if !planned.changes_anything && planned.found.is_none() {
            return Ok(());
        }
        self.lock.iter_mut().try_for_each(|lock| lock.make_record_folder())?;
        planned.to_sweep.iter().for_each(|path| disk.sweep(path));
        for folder in &planned.folders {
            disk.make_folder(folder)?;
        }
        if !planned.changes.is_empty() {
            let prepare =
                |change: &Change| disk.prepare(&change.path, change.after.as_deref(), change.own_mode);
            let prepared = planned.changes.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
            self.save(planned.during.clone())?;
            prepared.into_iter().try_for_each(|file| file.commit())?;
        }
        // These two times exist only now that the files are in place.
        let mut record = planned.after.clone();
        for restart in record.restarts.iter_mut().filter(|restart| restart.since.is_none()) {
            restart.since = self.system.host.as_ref().map(|host| host.now());
        }
        if !record.owned.unrestored.is_empty() {
            record.config_modified = disk.metadata(CONFIG_FILE).known()?.map(|file| file.modified_parts());
        }
        self.save(record)
    }

    /// kubeadm has rewritten the config on kubejoin's behalf, so that is no reason to refuse a rollback.
    pub(super) fn record_refresh(&mut self) -> Result<(), FileError> {
        let content = digest(self.system.disk.lossy_text(CONFIG_FILE).known()?.as_deref());
        self.update_record(|record| {
            let files = record.since_healthy.iter_mut().flat_map(|undo| &mut undo.files);
            files.filter(|file| file.path == CONFIG_FILE).for_each(|file| file.after.push(content.clone()));
        })
    }

    /// The restart is due from here on, also if this run is cut short.
    pub(super) fn record_upgrade(&mut self, kubeadm_version: Option<String>) -> Result<(), FileError> {
        self.record_refresh()?;
        let now = self.system.host.as_ref().map(|host| host.now());
        self.update_record(|record| {
            record.kubeadm_version = kubeadm_version;
            restarts::require(&mut record.restarts, KUBELET, false, &[]);
            record
                .restarts
                .iter_mut()
                .filter(|restart| restart.since.is_none())
                .for_each(|restart| restart.since.clone_from(&now));
        })
    }

    pub(super) fn record_health(&mut self, failed: Option<FailedChange>) -> Result<(), FileError> {
        self.update_record(|record| {
            (record.restarts, record.since_healthy, record.failed) = (Vec::new(), None, failed)
        })
    }

    fn update_record(&mut self, update: impl FnOnce(&mut Record)) -> Result<(), FileError> {
        let Some(mut record) = self.record.clone() else { return Ok(()) };
        update(&mut record);
        self.save(record)
    }

    fn save(&mut self, record: Record) -> Result<(), FileError> {
        if self.record.as_ref() != Some(&record) {
            self.system.disk.prepare(RECORD, Some(&record.to_text()), Some(Mode::SECRET))?.commit()?;
            self.record = Some(record);
        }
        Ok(())
    }
}
