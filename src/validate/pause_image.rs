//! The requested pause image against the one that the container runtime uses.

use super::runtime::{may_be_second_containerd, runtime_name};
use crate::catalog::{BuiltInPauseImage, flag};
use crate::finding::{Code, Report, Stops};
use crate::resolve::Worker;
use crate::runtime::RuntimeConfig;

pub fn check(worker: &Worker, config: Option<&RuntimeConfig>, report: &mut Report) {
    let Some(image) = worker.runtime_pause_image() else { return };
    let configured = worker.runtime_facts().and_then(|facts| facts.runtime_pause_image.as_deref());
    if configured == Some(&*image.value) {
        return;
    }
    let name = runtime_name(worker);
    let key = match (config, worker.registration.runtime) {
        (Some(config), _) => &config.pause_image_key,
        (None, Some(runtime)) => runtime.descriptor().pause_image_key,
        (None, None) => "sandbox_image in containerd's config, or another runtime's own key",
    };
    if let Some(at) = &worker.configure_runtime {
        let message = format!("kubejoin sets the sandbox image of {name} to {}: {key}.", image.value);
        report.note(Code::RuntimeChange, at, message, "It takes effect when the runtime restarts.");
        return;
    }
    let is_read = config.is_some_and(|config| config.problem.is_none() && config.cgroup_driver.is_some());
    let in_use = match configured {
        _ if may_be_second_containerd(worker) => None,
        None if is_read => built_in(worker, &image.value),
        configured => configured,
    };
    let help = format!("Set configure_runtime to true, or change {key}.");
    match in_use {
        Some(in_use) if in_use == &*image.value => {}
        Some(in_use) => {
            let message = format!(
                "Pods use the sandbox image of {name}, which is {in_use}. pause_image alone does not change that."
            );
            report
                .error(Code::PauseImageNotUsed, &image.at, message, help)
                .stops(Stops::Setting)
                .caused_by(&[flag::POD_INFRA_CONTAINER_IMAGE]);
        }
        None => {
            let message = format!(
                "Pods use the sandbox image of {name}, which kubejoin cannot see. pause_image alone does not change that."
            );
            report.warn(Code::PauseImageNotUsed, &image.at, message, help);
        }
    }
}

/// The image of a runtime whose files name none. `None` if it is not known, and may be the requested one.
fn built_in(worker: &Worker, requested: &str) -> Option<&'static str> {
    if let Some(image) =
        worker.cri_server().and_then(|(runtime, version)| runtime.built_in_pause_image(version))
    {
        return Some(image);
    }
    if BuiltInPauseImage::could_be(requested) { None } else { Some("its built-in one") }
}
