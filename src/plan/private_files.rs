//! Keeps a requested secret from other users, in the files that others write too.

use serde_json::Value as Json;

use super::Change;
use crate::files::paths::{CONFIG_FILE, FLAGS_FILE};
use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report};
use crate::record::{Claim, Owned};
use crate::resolve::Worker;
use crate::settings::Settings;
use crate::types::is_secret_setting;
use crate::validate::secrets;

/// Adds what closes the files. kubeadm keeps the mode of a file that exists, so a join finds an empty one.
pub fn close(
    worker: &Worker,
    after: &Owned,
    files: &dyn Files,
    changes: &mut Vec<Change>,
    report: &mut Report,
) -> Result<(), FileError> {
    for (path, claims) in [(CONFIG_FILE, &after.fields), (FLAGS_FILE, &after.flags)] {
        if claims.iter().any(is_secret) {
            close_file(path, files, changes, report)?;
        }
    }
    // A flag that others left would beat the requested field, and so takes its value.
    for claim in after.flags.iter().filter(|claim| is_secret(claim)) {
        let name = Settings::name_of_flag(&claim.path[0], worker.target.kubelet);
        if let Some(setting) = worker.settings.get(&name).filter(|setting| !setting.as_flag) {
            let remedy = format!("Remove --{} from {FLAGS_FILE}.", claim.path[0]);
            secrets::on_command_line(&name, &setting.at, &remedy, report);
        }
    }
    Ok(())
}

pub fn close_file(
    path: &str,
    files: &dyn Files,
    changes: &mut Vec<Change>,
    report: &mut Report,
) -> Result<(), FileError> {
    let entry = files.metadata(path).known()?;
    if entry.is_some_and(|entry| entry.is_link && is_open(entry.mode)) {
        let message = format!("{path} would hold a secret, and is a link to a file that others can read.");
        report.error(Code::MisplacedToken, &Place::default(), message, format!("Run `chmod 600 {path}`."));
    } else if entry.is_none_or(|entry| is_open(entry.mode))
        && !changes.iter().any(|change| change.path == path)
    {
        changes.insert(0, Change::closing(files, path)?);
    }
    Ok(())
}

fn is_open(mode: u32) -> bool {
    mode & 0o077 != 0
}

fn is_secret(claim: &Claim) -> bool {
    let nest = |inner: Json, key: &String| Json::from_iter([(key.clone(), inner)]);
    claim.values.iter().any(|value| is_secret_setting("", &claim.path.iter().rev().fold(value.clone(), nest)))
}
