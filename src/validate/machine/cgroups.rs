//! The cgroups that settings name. The kubelet does not create them.

use crate::catalog::field;
use crate::files::FileError;
use crate::finding::{Code, Report, Stops, listed};
use crate::node::cgroups::{Cgroup, MOUNT};
use crate::observe::Observed;
use crate::resolve::{NeededCgroup, Worker};
use crate::validate::pre_start::{Need, excuse};

pub fn check(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    misread_units(worker, report);
    let Some(version) = worker.facts.cgroup_version else { return Ok(()) };
    for cgroup in worker
        .needed_cgroups()
        .into_iter()
        .filter(|cgroup| !(worker.configure_host.is_some() && cgroup.can_be_made()))
    {
        let NeededCgroup { setting, folder, .. } = &cgroup;
        let problem = match Cgroup::read(&observed.files, folder, version)? {
            Cgroup::Missing => "does not exist".to_owned(),
            Cgroup::Exists { mut lacks, enabled_later } => {
                // The kubelet turns the root's controllers on for its pods after it checks cgroupRoot, and before the others.
                lacks.retain(|name| *setting == field::CGROUP_ROOT || !enabled_later.contains(name));
                if lacks.is_empty() {
                    continue;
                }
                format!("lacks the controllers {}", listed(lacks, "and"))
            }
        };
        let message = format!(
            "{setting} means the cgroup {folder} in {MOUNT}, which {problem}. The kubelet does not start without it."
        );
        let help = match cgroup.can_be_made() {
            true => "Set configure_host to true, or have a unit create it before the kubelet starts.",
            false => {
                "Give it a name of letters, digits, dots, dashes and underscores, which configure_host can create."
            }
        };
        let finding = report
            .warn(Code::MissingCgroup, &worker.effective().place(setting), message, help)
            .about(setting)
            .stops(Stops::Kubelet);
        excuse(finding, worker, Need::Cgroup(folder));
    }
    Ok(())
}

/// The kubelet takes a service or a scope for a slice, so its limit would hold for an empty cgroup.
fn misread_units(worker: &Worker, report: &mut Report) {
    for NeededCgroup { setting, folder, .. } in worker.needed_cgroups() {
        if [".service.slice", ".scope.slice"].iter().any(|end| folder.ends_with(end))
            && let Some(asked) = worker.settings.get(setting)
            && let Some(finding) = report.find_at(Code::MissingCgroup, &asked.at.path)
        {
            finding.stops(Stops::Setting).caused_by(&[setting]);
        }
    }
}
