//! The machine's sysctls, now and after a reboot.

use super::preflight_runs;
use crate::catalog::field;
use crate::catalog::kernel::{
    BRIDGE_MODULE, IPV4_FORWARDING, IPV6_FORWARDING, IPV6_FORWARDING_EVERYWHERE, KUBELET_SYSCTLS,
    SYSCTLS_TO_SAVE,
};
use crate::files::paths::SYSCTL_FILE;
use crate::files::{FileError, PlannedFiles};
use crate::finding::{Code, Place, Report, Stops, listed};
use crate::node::is_written_by_kubejoin;
use crate::node::sysctl::{self, Saved};
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::systemd::conf_files::lines_of;
use crate::validate::pre_start::{Need, excuse};

const REMEDY: &str = "Set configure_host to true, or set it yourself, now and in a file under /etc/sysctl.d.";

/// kubejoin's own file goes when `configure_host` does.
fn saved_by_others(observed: &Observed) -> Result<Saved, FileError> {
    Saved::read(&PlannedFiles::over(&observed.files).with(SYSCTL_FILE, None))
}

pub fn forwarding(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    if worker.configure_host.is_some() {
        return Ok(());
    }
    let at = &Place::option("configure_host");
    let saved = saved_by_others(observed)?;
    let mut checked = worker.forwarding_for_join();
    checked.retain(|key| {
        preflight_runs(worker, &format!("FileContent-{}", sysctl::path(key).replace('/', "-")))
    });
    for key in &checked {
        let (state, help) = match sysctl::live(&observed.files, key).known()? {
            Some(value) if value.starts_with('1') => continue,
            None if key.starts_with("net.bridge.") => (
                format!("missing, since the module {BRIDGE_MODULE} is not loaded"),
                "Set configure_host to true, or load it yourself, now and in /etc/modules-load.d.",
            ),
            value => (value.unwrap_or("missing".into()), REMEDY),
        };
        report
            .warn(Code::Sysctl, at, format!("{key} is {state}. kubeadm joins only if it is 1."), help)
            .about(key)
            .stops(Stops::Join);
    }
    // Many network plugins turn it on themselves, so the rest is only advice.
    let key = IPV4_FORWARDING[0];
    let problem = match (sysctl::live(&observed.files, key).known()?.as_deref(), saved.get(key)) {
        (Some("0"), _) if !checked.contains(&key) => format!("{key} is 0"),
        (Some("1"), Some(line)) if line.value == "0" => {
            format!("{} sets {key} to 0 at the next reboot", line.source)
        }
        _ => return Ok(()),
    };
    report.note(
        Code::Sysctl,
        at,
        format!("{problem}, and without forwarding pods cannot reach the network."),
        REMEDY,
    );
    Ok(())
}

/// kubejoin leaves this one alone, since turning it on can cost the machine its default route.
pub fn ipv6_forwarding(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let for_later_interfaces = IPV6_FORWARDING[0];
    let uses_ipv6 = worker.forwarding_for_join().contains(&for_later_interfaces);
    if uses_ipv6 && sysctl::live(&observed.files, IPV6_FORWARDING_EVERYWHERE).known()?.as_deref() == Some("0")
    {
        let message = format!(
            "{IPV6_FORWARDING_EVERYWHERE} is 0, so the machine forwards no IPv6. kubeadm checks only {for_later_interfaces}."
        );
        let help = "Set it to 1, unless the network plugin does. First give accept_ra = 2 to each interface that learns its route from a router.";
        report.note(Code::Sysctl, &Place::option("controller_address"), message, help);
    }
    Ok(())
}

/// Whether kubejoin's file has to outlast `configure_host`, since no other gives the kubelet its sysctls at boot.
pub fn needs_own_sysctls(worker: &Worker, observed: &Observed) -> Result<bool, FileError> {
    if worker.configure_host.is_some()
        || !worker.protects_kernel_defaults()
        || !is_written_by_kubejoin(&observed.files, SYSCTL_FILE)
    {
        return Ok(false);
    }
    let saved = saved_by_others(observed)?;
    let is_unsaved = |(key, wanted): &(&str, &str)| match saved.get(key) {
        Some(line) => line.value != *wanted,
        None => SYSCTLS_TO_SAVE.contains(key),
    };
    Ok(KUBELET_SYSCTLS.iter().any(is_unsaved))
}

/// A kubelet that ran without `protectKernelDefaults` has set these itself, until the next boot.
pub fn protected(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    const NAME: &str = field::PROTECT_KERNEL_DEFAULTS;
    const HELP: &str =
        "Set configure_host to true, or set them yourself, now and in a file under /etc/sysctl.d.";
    if worker.configure_host.is_some() || !worker.protects_kernel_defaults() {
        return Ok(());
    }
    let at = worker.effective().place(NAME);
    let saved = if needs_own_sysctls(worker, observed)? {
        let message = format!("{SYSCTL_FILE} stays without configure_host, since the kubelet has {NAME}.");
        report.note(Code::Sysctl, &at, message, "It goes once another file sets those sysctls.");
        Saved::read(&observed.files)?
    } else {
        saved_by_others(observed)?
    };
    let mut now = Vec::new();
    let mut at_boot = Vec::new();
    for (key, wanted) in KUBELET_SYSCTLS {
        match (sysctl::live(&observed.files, key).known()?, saved.get(key)) {
            (Some(value), _) if value != wanted => now.push(format!("{key} is {value} and must be {wanted}")),
            (_, Some(line)) if line.value != wanted => {
                at_boot.push(format!("{} sets {key} to {} and not {wanted}", line.source, line.value))
            }
            (_, None) if SYSCTLS_TO_SAVE.contains(&key) => {
                at_boot.push(format!("no file sets {key} to {wanted}"))
            }
            _ => {}
        }
    }
    if !now.is_empty() {
        let message = format!("With {NAME} the kubelet does not start here: {}.", now.join("; "));
        let finding = report.warn(Code::Sysctl, &at, message, HELP).about(NAME).stops(Stops::Kubelet);
        excuse(finding, worker, Need::Sysctl);
    }
    if !at_boot.is_empty() {
        let message =
            format!("With {NAME} the kubelet would not start after a reboot: {}.", listed(at_boot, "and"));
        let finding = report
            .warn(Code::Sysctl, &at, message, HELP)
            .about(NAME)
            .stops(Stops::NextBoot)
            .caused_by(&[NAME]);
        excuse(finding, worker, Need::Sysctl);
    }
    Ok(())
}

/// Files that systemd applies after kubejoin's.
pub fn beaten(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let provided = worker.provided_sysctls();
    if provided.is_empty() {
        return Ok(());
    }
    let own: String = provided.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    let saved = Saved::read(&PlannedFiles::over(&observed.files).with(SYSCTL_FILE, Some(&own)))?;
    let written = lines_of(&observed.files, SYSCTL_FILE)?;
    for (key, wanted) in provided {
        if let Some(line) = saved.get(key).filter(|line| line.value != wanted) {
            let message = format!(
                "{} sets {key} to {}. At each reboot that beats the {wanted} in {SYSCTL_FILE}.",
                line.source, line.value
            );
            let at = Place { source: Some(line.source.clone()), ..Place::option("configure_host") };
            let finding = report
                .warn(Code::Overridden, &at, message, "Remove that line.")
                .about(key)
                .stops(Stops::NextBoot);
            if written.iter().all(|line| line.key != key) {
                finding.brought_in();
            }
            excuse(finding, worker, Need::Sysctl);
        }
    }
    Ok(())
}
