//! What is kubejoin's on a node: from the record, or worked out where that is lost.

use super::{KubeadmFlags, KubeletConfig};
use crate::document::Value;
use crate::files::paths::{FLAGS_FILE, HOST_FILES, RECORD, RECORD_FOLDER};
use crate::files::{FileError, Files, Seen};
use crate::finding::{Code, Place, Report};
use crate::node::{ConfigFile, is_written_by_kubejoin};
use crate::observe::Observed;
use crate::record::Owned;
use crate::resolve::Worker;
use crate::settings::flag_shapes;

/// Also gives whether the record is lost.
pub fn owned(observed: &Observed, worker: &Worker, report: &mut Report) -> Result<(Owned, bool), FileError> {
    if let Some(record) = observed.record()? {
        let mut owned = record.owned.clone();
        if observed.is_refreshed()? {
            owned.unrestored.clear();
        }
        return Ok((owned, false));
    }
    let had_folder = observed.files.exists(RECORD_FOLDER)?;
    if !worker.is_joined() || !matches!(observed.record, Seen::Absent) {
        return Ok((Owned::default(), had_folder));
    }
    let owned = recover(&observed.files, worker)?;
    let is_lost = had_folder || owned != Owned::default();
    if is_lost {
        let message = format!(
            "The record {RECORD} is missing, so kubejoin works out what it has set from its own files and this request."
        );
        let help = format!(
            "Nothing is lost, but a flag or a pause image that only an earlier request gave may stay: look through {FLAGS_FILE} and the runtime's config."
        );
        report.warn(Code::DamagedRecord, &Place::default(), message, help);
    }
    Ok((owned, is_lost))
}

/// One of kubejoin's own files that cannot be parsed gives no claims, and is replaced.
fn recover(files: &dyn Files, worker: &Worker) -> Result<Owned, FileError> {
    let (paths, release) = (&worker.paths, worker.target.kubelet);
    let mut owned = Owned::default();
    for path in [paths.patch_file(), paths.drop_in_file()] {
        owned.files.extend(files.exists(&path)?.then_some(path));
    }
    owned
        .files
        .extend(HOST_FILES.into_iter().filter(|path| is_written_by_kubejoin(files, path)).map(str::to_owned));
    if let Seen::Present(patch) = ConfigFile::read(files, &paths.patch_file()).fields {
        owned.fields = KubeletConfig::claims_before_join(&patch.to_json());
    }
    if is_written_by_kubejoin(files, &paths.join_file)
        && let Seen::Present(join) = ConfigFile::read(files, &paths.join_file).fields
    {
        let arguments = join.get("nodeRegistration").and_then(|node| node.get("kubeletExtraArgs"));
        let flags = flag_shapes(arguments.into_iter().flat_map(Value::named_values), release);
        owned.flags = KubeadmFlags::claims_before_join(&flags, release);
    }
    Ok(owned)
}
