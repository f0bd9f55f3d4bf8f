//! What brings swap back at boot.

use super::preflight_runs;
use crate::catalog::{Behaviour, field};
use crate::files::FileError;
use crate::finding::{Code, Place, Report, Stops, listed};
use crate::node::swap;
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::validate::pre_start::{Need, excuse};

/// The rule itself needs only the fact. The machine can tell what to do about it.
pub fn remedy(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    if worker.facts.swap != Some(true) {
        return Ok(());
    }
    let (in_use, at_boot) = (listed(swap::in_use(&observed.files)?, "and"), swap::at_boot(&observed.files)?);
    let to_keep_off = match listed(at_boot, "and") {
        steps if !steps.is_empty() => steps,
        _ if in_use.contains("/dev/zram") => {
            "disable the service that sets up zram, such as zramswap".to_owned()
        }
        _ if in_use.contains("/dev/") => {
            "mask its .swap unit, since systemd finds a swap partition by itself".to_owned()
        }
        _ => "see that nothing turns it on again at boot".to_owned(),
    };
    if let Some(finding) = report.find(Code::SwapEnabled).filter(|_| !in_use.is_empty()) {
        finding.help = format!(
            "Set fail_swap_on to false. Or run `swapoff -a`, which ends the swap on {in_use}, and {to_keep_off}."
        );
    }
    let fails_preflight =
        worker.target.kubeadm.has(Behaviour::SwapFailsPreflight) && preflight_runs(worker, "Swap");
    if !fails_preflight && let Some(finding) = report.find(Code::SwapEnabled) {
        excuse(finding, worker, Need::NoSwap);
    }
    Ok(())
}

pub fn at_boot(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    if worker.facts.swap == Some(false) && worker.effective().boolean(field::FAIL_SWAP_ON) == Some(true) {
        let steps = listed(swap::at_boot(&observed.files)?, "and");
        if !steps.is_empty() {
            let message =
                "Swap is off now but comes back at the next reboot, and then the kubelet does not start.";
            let finding = report
                .warn(
                    Code::SwapEnabled,
                    &Place::option("host_facts.swap"),
                    message,
                    format!("Set fail_swap_on to false, or {steps}."),
                )
                .about(field::FAIL_SWAP_ON)
                .stops(Stops::NextBoot)
                .caused_by(&[field::FAIL_SWAP_ON]);
            excuse(finding, worker, Need::NoSwap);
        }
    }
    Ok(())
}
