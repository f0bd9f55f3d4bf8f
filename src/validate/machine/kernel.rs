//! The kernel's version and cgroup controllers.

use super::preflight_runs;
use crate::catalog::Behaviour;
use crate::catalog::kernel::KernelLimit;
use crate::files::FileError;
use crate::files::paths::KERNEL_RELEASE;
use crate::finding::{Code, Place, Report, Stops, listed};
use crate::node::{cgroups, hardware};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::types::RuntimeVersion;
use crate::validate::pre_start::{Need, excuse};

const CHECK: &str = "SystemVerification";

pub fn version(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let (found, kubeadm) =
        (hardware::one_line(&observed.files, KERNEL_RELEASE).known()?, worker.target.kubeadm);
    let Some((found, limit)) = found.zip(KernelLimit::of(kubeadm)).filter(|_| preflight_runs(worker, CHECK))
    else {
        return Ok(());
    };
    if matches!([found.as_str(), limit.oldest].map(str::parse::<RuntimeVersion>), [Ok(found), Ok(oldest)] if found < oldest)
    {
        let message =
            format!("The kernel is {found}, and kubeadm {kubeadm} wants {} or later.", limit.oldest);
        if limit.is_fatal {
            let help = format!("Upgrade the kernel, or add {CHECK} to ignore_preflight_errors.");
            report.warn(Code::UnsupportedKernel, &Place::default(), message, help).stops(Stops::Join);
        } else {
            report.note(
                Code::UnsupportedKernel,
                &Place::default(),
                message,
                "kubeadm only warns of it, but some features need a later kernel.",
            );
        }
    }
    Ok(())
}

pub fn controllers(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let Some(version) = worker.facts.cgroup_version else { return Ok(()) };
    let found = cgroups::controllers(&observed.files, version)?;
    let (of_kubelet, of_kubeadm): (&[&str], &[&str]) = match version {
        1 => (&["cpu", "cpuacct", "cpuset", "memory"], &["devices", "freezer", "pids"]),
        _ => (&[], &["cpu", "cpuset", "memory", "pids"]),
    };
    let is_checked =
        preflight_runs(worker, CHECK) && worker.target.kubeadm.has(Behaviour::PreflightChecksControllers);
    for (needed, who, stops) in [
        (of_kubelet, "the kubelet", Stops::Kubelet),
        (if is_checked { of_kubeadm } else { &[] }, "kubeadm", Stops::Join),
    ] {
        let missing: Vec<_> =
            needed.iter().filter(|name| !found.iter().any(|found| found == *name)).collect();
        // An empty list is the facts of another machine, not a kernel without cgroups.
        if !missing.is_empty() && !found.is_empty() {
            let message = format!(
                "{} lacks the cgroup controllers that {who} needs: {}.",
                cgroups::MOUNT,
                listed(&missing, "and")
            );
            let options: Vec<String> = missing.iter().map(|name| format!("cgroup_enable={name}")).collect();
            let help = format!(
                "Take any cgroup_disable off the kernel's command line, or add {}, and reboot.",
                options.join(" ")
            );
            let finding = report.warn(Code::UnsupportedKernel, &Place::default(), message, help).stops(stops);
            if stops == Stops::Kubelet {
                excuse(finding, worker, Need::Cgroup("/"));
            }
        }
    }
    Ok(())
}
