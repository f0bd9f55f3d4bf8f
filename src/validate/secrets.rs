//! A secret must not be a flag, since every user of a machine can read each process's command line.

use crate::finding::{Code, Place, Report};
use crate::resolve::Worker;
use crate::types::is_secret_setting;

pub fn check(worker: &Worker, report: &mut Report) {
    for (name, setting) in worker.settings.iter() {
        if setting.as_flag && is_secret_setting(name, &setting.value) {
            let remedy = if worker.target.has_patches() && !name.starts_with("--") {
                "Leave kubelet_config_route out, so that a private file carries it."
            } else {
                "No private file can carry it to this kubelet, so take the secret out."
            };
            on_command_line(name, &setting.at, remedy, report);
        }
    }
}

pub fn on_command_line(name: &str, at: &Place, remedy: &str, report: &mut Report) {
    let message = format!(
        "{name} holds a secret, and would be on the kubelet's command line, which every user of the node can read."
    );
    let help = format!(
        "{remedy} If others may read it, add misplaced-token:{} to allow.",
        name.trim_start_matches('-')
    );
    report.error(Code::MisplacedToken, at, message, help).about(name);
}
