//! The steps of `leave` on the machine itself.

use std::collections::BTreeSet;

use super::Step;
use crate::files::paths::{self, CGROUPS_FILE, HOST_FILES, JOIN_MARKER, RECORD_FOLDER};
use crate::files::{FileError, Files};
use crate::node::{Membership, is_written_by_kubejoin};
use crate::observe::Observed;
use crate::request::Request;

pub fn reset(observed: &Observed, request: &Request) -> Result<Option<Step>, FileError> {
    if observed.join.membership == Membership::Bare {
        return Ok(None);
    }
    // kubeadm refuses to choose among several runtimes. A config that cannot be read is no reason to stay.
    let in_use =
        observed.kubelet().and_then(|kubelet| kubelet.runtime_endpoint(&observed.files)).ok().flatten();
    let socket = in_use.or_else(|| Some(request.cri_socket.as_ref()?.value.to_string()));
    let command = ["kubeadm", "reset", "--force"].map(str::to_owned).into_iter();
    Ok(Some(Step::Reset(command.chain(socket.map(|socket| format!("--cri-socket={socket}"))).collect())))
}

/// Only files that still have kubejoin's banner. The record goes last, so a run that is cut short can go on.
pub fn remove_files(observed: &Observed, request: &Request) -> Result<Vec<Step>, FileError> {
    let (files, owned) = (&observed.files, observed.record()?.map(|record| &record.owned));
    let usual = [
        paths::patch_in(request.patches_folder()),
        paths::drop_in_in(request.drop_in_folder()),
        request.join_file().to_owned(),
    ];
    let recorded = owned.into_iter().flat_map(|owned| owned.files.iter().chain(&owned.join_file)).cloned();
    let mut own: BTreeSet<String> = recorded.chain(usual).chain(HOST_FILES.map(str::to_owned)).collect();
    own.retain(|path| is_written_by_kubejoin(files, path));
    let reload = (own.contains(CGROUPS_FILE) && observed.running.is_some()).then_some(Step::ReloadUnits);
    own.extend(observed.join.has_marker.then(|| JOIN_MARKER.to_owned()));
    let has_any = !own.is_empty() || files.exists(RECORD_FOLDER)?;
    Ok(has_any.then(|| Step::RemoveOwnFiles(own.into_iter().collect())).into_iter().chain(reload).collect())
}
