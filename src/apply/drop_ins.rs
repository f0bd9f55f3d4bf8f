//! The kubelet takes one `--config-dir`, and a second silently replaces the first.

use super::claims::Claim;
use super::running;
use crate::catalog::Behaviour;
use crate::finding::{Code, Place, Report};
use crate::host::{IoFailure, KubeletFiles};
use crate::request::RequestOption;
use crate::resolve::{CONFIG_DIR, Setting, Worker};

/// Makes the worker use the folder that `others` already name. `claims` are kubejoin's own flags.
pub fn adopt(
    worker: &mut Worker,
    others: &KubeletFiles<'_>,
    claims: &[Claim],
    report: &mut Report,
) -> Result<(), IoFailure> {
    let flags = running::base(others, worker.target.kubelet)?.flags;
    let Some(in_use) = running::drop_in_folder(&flags) else {
        return keep_for_others(worker, others, claims);
    };
    let is_chosen = worker.paths.drop_ins != RequestOption::default_path("kubelet_config_dir");
    if let Some(asked) =
        worker.settings.remove(CONFIG_DIR).filter(|_| is_chosen && worker.paths.drop_ins != in_use)
    {
        let origin = flags
            .get(CONFIG_DIR)
            .and_then(|flag| flag.at.path.strip_suffix(".config-dir"))
            .unwrap_or_default();
        let message =
            format!("The kubelet has --config-dir={in_use} from {origin}, and takes only one such folder.");
        let help = format!("Leave kubelet_config_dir out to use {in_use}, or remove that flag.");
        report.error(Code::Overridden, &asked.at, message, help).about(CONFIG_DIR);
    }
    worker.paths.drop_ins = in_use;
    Ok(())
}

/// kubejoin's flag stays while others have drop-ins in its folder.
fn keep_for_others(worker: &mut Worker, files: &KubeletFiles<'_>, claims: &[Claim]) -> Result<(), IoFailure> {
    let own = claims
        .iter()
        .find(|claim| claim.path == ["config-dir"])
        .and_then(|claim| claim.values.first()?.as_str());
    if let Some(folder) = own.filter(|_| {
        !worker.settings.contains_key(CONFIG_DIR) && worker.target.kubelet.has(Behaviour::DropIns)
    }) {
        let unused = std::mem::replace(&mut worker.paths.drop_ins, folder.to_owned());
        if files.drop_ins(folder)?.iter().any(|(path, _)| *path != worker.paths.drop_in_file()) {
            worker.settings.insert(
                CONFIG_DIR.to_owned(),
                Setting::flag(folder.into(), Place::option("kubelet_config_dir")),
            );
        } else {
            worker.paths.drop_ins = unused;
        }
    }
    Ok(())
}
