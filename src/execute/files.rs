//! Replaces files and keeps the record true at every point in between.

use super::disk;
use crate::node::paths::{CONFIG_FILE, RECORD};
use crate::node::{FileError, Files};
use crate::plan::{Change, FileChanges};
use crate::record::Record;
use crate::render::Mode;
use crate::system::{Lock, Root, System};

/// Every file is prepared before any is replaced, so a full disk changes nothing.
pub fn write(planned: &FileChanges, system: &System, lock: &mut Lock) -> Result<(), FileError> {
    let root = &system.root;
    if !planned.changes_anything && planned.found.is_none() {
        return Ok(());
    }
    disk::make_record_folder(lock)?;
    planned.to_sweep.iter().for_each(|path| disk::sweep(root, path));
    for folder in &planned.folders {
        disk::make_folder(root, folder, Mode::DIRECTORY)?;
    }
    if !planned.changes.is_empty() {
        let prepare =
            |change: &Change| disk::prepare(root, &change.path, change.after.as_deref(), change.own_mode);
        let prepared = planned.changes.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
        save(root, &planned.during)?;
        prepared.into_iter().try_for_each(disk::Prepared::commit)?;
    }
    // These two times exist only now that the files are in place.
    let mut record = planned.after.clone();
    for restart in record.restarts.iter_mut().filter(|restart| restart.since.is_none()) {
        restart.since = system.host.as_ref().map(|host| host.now());
    }
    if !record.owned.unrestored.is_empty() {
        record.config_modified = root.metadata(CONFIG_FILE).known()?.map(|file| file.modified_parts());
    }
    if planned.changes.is_empty() && planned.found.as_ref() == Some(&record) {
        Ok(())
    } else {
        save(root, &record)
    }
}

fn save(root: &Root, record: &Record) -> Result<(), FileError> {
    disk::prepare(root, RECORD, Some(&record.to_text()), Some(Mode::SECRET))?.commit()
}
