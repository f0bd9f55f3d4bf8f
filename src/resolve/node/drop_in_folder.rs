//! The kubelet takes one `--config-dir`, and a second silently replaces the first.

use crate::catalog::{Behaviour, flag};
use crate::files::{FileError, Files, paths};
use crate::finding::{Code, Place, Report};
use crate::node::{self, Kubelet};
use crate::record::Claim;
use crate::request::RequestOption;
use crate::resolve::Worker;
use crate::settings::Setting;

/// Makes the worker use the folder that `others` already name. `claims` are kubejoin's own flags.
pub fn adopt(
    mut worker: Worker,
    others: &dyn Files,
    claims: &[Claim],
    report: &mut Report,
) -> Result<Worker, FileError> {
    let kubelet = Kubelet::read(others)?;
    let Some(in_use) = kubelet.drop_in_folder() else { return keep_for_others(worker, others, claims) };
    let is_chosen = worker.paths.drop_ins != RequestOption::default_path("kubelet_config_dir");
    if let Some(asked) =
        worker.settings.remove(flag::CONFIG_DIR).filter(|_| is_chosen && worker.paths.drop_ins != in_use)
    {
        let source = kubelet.flag(flag::CONFIG_DIR).and_then(|flag| flag.source.clone());
        let source = source.unwrap_or_else(|| kubelet.service.source());
        let message =
            format!("The kubelet has --config-dir={in_use} from {source}, and takes only one such folder.");
        let help = format!("Leave kubelet_config_dir out to use {in_use}, or remove that flag.");
        report.error(Code::Overridden, &asked.at, message, help).about(flag::CONFIG_DIR);
    }
    worker.paths.drop_ins = in_use;
    Ok(worker)
}

/// kubejoin's flag stays while others have drop-ins in its folder.
fn keep_for_others(mut worker: Worker, files: &dyn Files, claims: &[Claim]) -> Result<Worker, FileError> {
    let own = claims.iter().find(|claim| claim.path == [flag::bare(flag::CONFIG_DIR)]);
    let is_given_up =
        !worker.settings.contains_key(flag::CONFIG_DIR) && worker.target.kubelet.has(Behaviour::DropIns);
    if let Some(folder) =
        own.and_then(|claim| claim.values.first()?.as_str()).filter(|_| is_given_up && worker.is_joined())
        && node::drop_ins(files, folder)?.iter().any(|file| file.path != paths::drop_in_in(folder))
    {
        worker.paths.drop_ins = folder.to_owned();
        let setting = Setting::flag(folder.into(), Place::option("kubelet_config_dir"));
        worker.settings.insert(flag::CONFIG_DIR.to_owned(), setting);
    }
    Ok(worker)
}
