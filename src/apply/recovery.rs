//! Works out what is kubejoin's on a joined node that has no record.

use super::record::{self, Owned};
use super::{config, flags};
use crate::finding::{Code, Place, Report};
use crate::host::{FLAGS_FILE, IoFailure, KubeletFiles};
use crate::render::BANNER;
use crate::request::Value;
use crate::resolve::{Worker, flag_shapes};

/// `None` if nothing shows that kubejoin has been here. `had_folder`: the record's folder exists.
pub fn recover(
    files: &KubeletFiles<'_>,
    worker: &Worker,
    had_folder: bool,
    report: &mut Report,
) -> Result<Option<Owned>, IoFailure> {
    let (paths, release) = (&worker.paths, worker.target.kubelet);
    let mut owned = Owned::default();
    owned.files.extend(
        [paths.patch_file(), paths.drop_in_file()].into_iter().filter(|path| files.root.exists(path)),
    );
    if let Some(patch) = files.documents(&paths.patch_file())?.first() {
        owned.fields = config::claims_before_join(&patch.to_json());
    }
    if is_kubejoins(files, &paths.join_file) {
        let join = files.documents(&paths.join_file)?;
        let arguments = join.first().and_then(|join| join.get("nodeRegistration")?.get("kubeletExtraArgs"));
        owned.flags = flags::claims_before_join(
            &flag_shapes(arguments.map(Value::named_values).unwrap_or_default().into_iter(), release),
            release,
        );
    }
    if owned == Owned::default() && !had_folder {
        return Ok(None);
    }
    let message = format!(
        "The record {} is missing, so kubejoin takes its own files and this request as what it has set.",
        record::PATH
    );
    let help = format!(
        "Nothing is lost, but a flag that only an earlier request gave may stay: look through {FLAGS_FILE}."
    );
    report.warn(Code::DamagedRecord, &Place::default(), message, help);
    Ok(Some(owned))
}

pub fn is_kubejoins(files: &KubeletFiles<'_>, path: &str) -> bool {
    files
        .root
        .read_bytes(path)
        .is_ok_and(|bytes| bytes.is_some_and(|bytes| bytes.starts_with(BANNER.as_bytes())))
}
