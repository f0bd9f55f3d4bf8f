//! The kubelet's `--config`, which a request may not have. The settings of its file take its place.

use super::draft::Draft;
use crate::catalog::flag;
use crate::files::paths::{CONFIG_FILE, file_name};
use crate::finding::Code;

/// Takes the flag out of the draft, and says so if its file was not among the inputs.
pub fn remove(draft: &mut Draft<'_>) {
    let Some(last) = draft.flags.extract_if(.., |given| given.at.path == flag::CONFIG).last() else { return };
    let path = last.value.as_str();
    if path.is_empty() || path == CONFIG_FILE {
        return;
    }
    let is_kubeadms = |given: &str| given.ends_with(CONFIG_FILE);
    let given_files: Vec<&String> = draft.config_files.iter().filter(|given| !is_kubeadms(given)).collect();
    if given_files.iter().any(|given| file_name(given) == file_name(path)) {
        return;
    }
    // A file that was copied from a node often has another name.
    match given_files.as_slice() {
        [only] if file_name(only) != file_name(CONFIG_FILE) => {
            let message = format!("--config names {path}, and import takes {only} for that file.");
            draft.report.note(Code::NotImported, &last.at, message, "If it is another, give both.");
        }
        _ => {
            let message = format!("--config is left out, and with it the settings in {path}.");
            draft.report.warn(Code::NotImported, &last.at, message, "Give that file to import too.");
        }
    }
}
