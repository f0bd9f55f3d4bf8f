//! A joined node whose kubelet has lost its config.yaml.

use crate::files::paths::CONFIG_FILE;
use crate::files::{FileError, Files};
use crate::finding::{Code, Finding, Place, Severity};

/// An empty file is what a full disk leaves, or a refresh that was killed.
pub fn is_lost(files: &dyn Files) -> Result<bool, FileError> {
    Ok(files.lossy_text(CONFIG_FILE).known()?.is_none_or(|text| text.trim().is_empty()))
}

pub fn finding(severity: Severity) -> Finding {
    let message =
        format!("The kubelet's config {CONFIG_FILE} is missing or empty, so the kubelet cannot start.");
    let help = "Run `kubejoin converge --refresh` with the node's request, which fetches it from the cluster again. \
        Or restore the file from a backup.";
    Finding::new(severity, Code::UnreadableNodeFile, &Place::default(), message, help.to_owned())
}
