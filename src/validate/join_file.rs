//! The join file replaces another tool's, but no other kind of file.

use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report};
use crate::node::{JoinFile, is_written_by_kubejoin};
use crate::resolve::Worker;

pub fn check(worker: &Worker, files: &dyn Files, report: &mut Report) -> Result<(), FileError> {
    let path = &worker.paths.join_file;
    // A link is replaced, and what it leads to stays.
    if worker.join.as_ref().is_none_or(|join| join.is_postponed)
        || files.metadata(path).known()?.is_none_or(|file| file.is_link)
        || is_written_by_kubejoin(files, path)
    {
        return Ok(());
    }
    let was_own = worker.node.as_ref().is_some_and(|node| node.owned.join_file.as_ref() == Some(path));
    let what = match JoinFile::read(files, path).known()? {
        Some(JoinFile::Other(what)) => what,
        Some(JoinFile::Unrecognised) if !was_own => "no JoinConfiguration".to_owned(),
        _ => return Ok(()),
    };
    let message = format!("{path} is {what}, and the join file would replace it.");
    report.error(
        Code::ForeignFile,
        &Place::option("config_file"),
        message,
        "Give config_file another path, or move that file away.",
    );
    Ok(())
}
