//! A role that was given no request at all, which is more often a misspelt variable than a wish.

use std::collections::BTreeSet;

use crate::catalog::flag;
use crate::finding::{Code, Place, Report, listed};
use crate::node::ConfigFile;
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::settings::Settings;

const VARIABLE: &str = "worker_config";

pub fn near_miss(variables: &[String], report: &mut Report) {
    const MOST_EDITS: usize = 2;
    let is_near = |name: &&String| {
        *name != VARIABLE && strsim::damerau_levenshtein(&name.to_lowercase(), VARIABLE) <= MOST_EDITS
    };
    for name in variables.iter().filter(is_near) {
        let message = format!(
            "{VARIABLE} is not set, and {name} is. As it stands, the role would remove every setting."
        );
        let help = format!("Rename it to {VARIABLE}. If no settings are meant, set `{VARIABLE}: {{}}`.");
        report.error(Code::UnknownOption, &Place::option(name), message, help);
    }
}

pub fn removed_settings(worker: &Worker, observed: &Observed, report: &mut Report) {
    let Some(before) = worker.node.as_ref().map(|node| &node.owned) else { return };
    let own_files: Vec<ConfigFile> =
        before.files.iter().map(|path| ConfigFile::read(&observed.files, path)).collect();
    let fields = Settings::of_files(&own_files, worker.target.kubelet);
    let flags = before.flags.iter().filter(|claim| claim.path != [flag::bare(flag::CONFIG_DIR)]);
    let flags = flags.map(|claim| format!("--{}", claim.path.join(" ")));
    let names: BTreeSet<String> = fields.keys().cloned().chain(flags).collect();
    if !names.is_empty() {
        let message = format!("{VARIABLE} is not set, so this run removes {}.", listed(names, "and"));
        report.warn(
            Code::SettingsRemoved,
            &Place::default(),
            message,
            format!("If that is meant, set `{VARIABLE}: {{}}`."),
        );
    }
}
