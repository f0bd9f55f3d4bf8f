//! The runtime's pause image: what the request replaces there, and what comes back once it leaves the request.

use serde_json::{Value as Json, json};

use crate::files::{FileError, Files, PlannedFiles};
use crate::record::{Claim, Owned, Replaced};
use crate::resolve::{KnownNode, Worker};
use crate::runtime::RuntimeFiles;
use crate::types::Runtime;

const OPTION: &str = "pause_image";

pub enum PauseImage {
    Set(String),
    /// Takes this one out, so that the runtime uses its own.
    Remove(String),
}

pub struct PauseImagePlan {
    /// What has to change in the runtime's files.
    pub edit: Option<PauseImage>,
    pub claims: Vec<Claim>,
}

pub fn plan(
    known: &KnownNode<'_>,
    worker: &Worker,
    runtime: Runtime,
    owned: &Owned,
) -> Result<PauseImagePlan, FileError> {
    let requested = worker.runtime_pause_image().map(|image| image.value.to_string());
    let edit = if worker.configure_runtime.is_some() { requested.clone().map(PauseImage::Set) } else { None };
    let config = known.runtimes().config(runtime);
    let found = config.pause_image;
    if found.is_none() && (config.problem.is_some() || !config.faults.is_empty()) && edit.is_none() {
        return Ok(PauseImagePlan { edit, claims: owned.runtime.clone() });
    }
    let path = vec![runtime.to_string(), OPTION.to_owned()];
    // A runtime that the node has moved away from is left alone.
    let (own, mut claims): (Vec<Claim>, _) =
        owned.runtime.iter().cloned().partition(|claim| claim.path == path);
    // An image that someone has changed since is theirs.
    let held = own.into_iter().find(|claim| claim.values.contains(&json!(found)));
    // The last change may have been the one that gave the image back.
    let may_lack_claim = owned.request.as_ref().is_none_or(|last| !last[OPTION].is_null());
    let earlier = match held {
        Some(claim) => Some(claim.replaced),
        None if may_lack_claim => replaced_by_last_change(known, runtime, found.as_deref())?,
        None => None,
    };
    let Some(requested) = requested else {
        let edit = match (earlier, found) {
            (Some(Replaced::Value(Json::String(image))), _) => Some(PauseImage::Set(image)),
            (Some(_), Some(found)) => Some(PauseImage::Remove(found)),
            _ => None,
        };
        return Ok(PauseImagePlan { edit, claims });
    };
    let next = if edit.is_some() { Some(requested) } else { found.clone() };
    let replaced = earlier.unwrap_or_else(|| Replaced::of(found.map(Json::from).as_ref()));
    if let Some(next) = next.map(Json::from)
        && replaced != Replaced::Value(next.clone())
    {
        claims.push(Claim::new(path, &next, replaced));
    }
    Ok(PauseImagePlan { edit, claims })
}

/// A record without the claim may still have the runtime's files from before the image was set.
fn replaced_by_last_change(
    known: &KnownNode<'_>,
    runtime: Runtime,
    found: Option<&str>,
) -> Result<Option<Replaced>, FileError> {
    let Some(undo) = known.observed.record()?.and_then(|record| record.undo.as_ref()) else {
        return Ok(None);
    };
    let mut files = PlannedFiles::over(&known.observed.files);
    let unit = runtime.descriptor().cri.unit;
    for file in undo.files.iter().filter(|file| file.service.as_deref() == Some(unit)) {
        if !file.is_as_left(known.observed.files.lossy_text(&file.path).known()?.as_deref()) {
            return Ok(None);
        }
        files = files.with(&file.path, file.before.as_deref());
    }
    let before = RuntimeFiles { files: &files, ..known.runtimes() }.config(runtime).pause_image;
    Ok((before.as_deref() != found).then(|| Replaced::of(before.map(Json::from).as_ref())))
}
