//! The container runtime's part of a plan.

use super::change::Change;
use super::pause_image::{self, PauseImage};
use super::running::newer_than;
use super::{private_files, registries};
use crate::catalog::Behaviour;
use crate::files::{FileError, Files, PlannedFiles};
use crate::finding::{Code, Place, Report, listed};
use crate::node::KUBELET;
use crate::record::{Claim, Owned, Replaced};
use crate::resolve::{KnownNode, Worker};
use crate::runtime::{self, RuntimeEdit, RuntimeFiles, dependent_service};
use crate::types::{CgroupDriver, Invalid, Registries, Runtime};

/// Also gives `after` its claims on the runtime's files.
pub fn changes(
    known: &KnownNode<'_>,
    worker: &Worker,
    before: &Owned,
    after: &mut Owned,
    report: &mut Report,
) -> Result<Vec<Change>, FileError> {
    const HELP: &str = "Name it as container_runtime.";
    let registration = &worker.registration;
    if !worker.is_joined() && registration.socket.is_none() {
        let installed = known.runtimes().installed(worker.target.kubelet)?;
        if installed.len() > 1 {
            let message = format!(
                "The node has several container runtimes, {}, and kubeadm will not choose.",
                listed(installed.iter().map(ToString::to_string), "and")
            );
            report.error(Code::UnknownRuntime, &Place::option("container_runtime"), message, HELP);
            return Ok(Vec::new());
        }
        if let Some(runtime) = registration.runtime.filter(|runtime| *runtime != Runtime::Docker)
            && worker.target.kubelet.has(Behaviour::Dockershim)
            && known.runtimes().runs_docker()?
        {
            let message = format!(
                "The node runs Docker beside {runtime}, and kubeadm {} would not choose {runtime} by itself. The join names the socket of {runtime}.",
                worker.target.kubeadm
            );
            let help = format!("Set container_runtime to {runtime} or to docker, whichever is meant.");
            report.warn(Code::UnknownRuntime, &Place::option("container_runtime"), message, help);
        }
    }
    let at = &worker.configure_runtime.clone().unwrap_or_else(|| Place::option("pause_image"));
    let registries = registries::wanted(known, worker, before, after, report);
    let mut edits = Vec::new();
    match registration.runtime {
        Some(runtime) => match config_edits(known, worker, runtime, &registries, before, after)? {
            Ok(found) => edits = found,
            Err(invalid) => {
                // One finding is enough for one mistake, and this one cannot be allowed.
                if invalid.syntax_error.is_some() {
                    report.remove(Code::BrokenRuntimeConfig);
                }
                report.error(Code::UnreadableNodeFile, at, invalid.problem, invalid.remedy);
                return Ok(Vec::new());
            }
        },
        None if worker.configure_runtime.is_some() => {
            let message = "configure_runtime is set, but the node's container runtime is not known.";
            report.error(Code::UnknownRuntime, at, message, HELP);
            return Ok(Vec::new());
        }
        None => after.runtime.clone_from(&before.runtime),
    }
    let files = &known.observed.files;
    let edited = edits
        .iter()
        .fold(PlannedFiles::over(files), |files, edit| files.with(&edit.path, Some(&edit.content)));
    let own = registries::changes(known, &edited, registration.runtime, &registries, before, after, report)?;
    let mut changes = own.written;
    for edit in &edits {
        // An edit must not mangle a comment in another encoding.
        files.text(&edit.path).known()?;
        changes.extend(Change::of_runtime_file(files, edit)?);
    }
    changes.extend(own.removed);
    if !registries.logins.is_empty() && registration.runtime == Some(Runtime::Containerd) {
        for path in (RuntimeFiles { files: &edited, ..known.runtimes() }).files_with_passwords() {
            private_files::close_file(&path, files, &mut changes, report)?;
        }
    }
    if !worker.is_joined()
        && let Some(change) = waking(known, after, &changes)
    {
        let help = "Remove them, or move them to where the runtime reads them. To switch them on as they are, add runtime-change to allow.";
        report.error(Code::RuntimeChange, at, format!("{change}."), help);
    }
    Ok(changes)
}

/// The edits of the runtime's own files, or why there can be none.
fn config_edits(
    known: &KnownNode<'_>,
    worker: &Worker,
    runtime: Runtime,
    registries: &Registries,
    before: &Owned,
    after: &mut Owned,
) -> Result<Result<Vec<RuntimeEdit>, Invalid>, FileError> {
    let image = pause_image::plan(known, worker, runtime, before)?;
    after.runtime = image.claims;
    // Without configure_runtime, the driver goes back only along with the kubelet's.
    let driver = worker.sets_runtime_driver().and_then(|_| worker.cgroup_driver());
    after.runtime.retain(|claim| claim.path != Worker::driver_claim_path(runtime));
    after.runtime.extend(driver_claim(worker, runtime, driver));

    let mirrors_path = vec![runtime.to_string(), "registry_mirrors".to_owned()];
    let mirrors_claim = after.runtime.extract_if(.., |claim| claim.path == mirrors_path).last();
    let (pause_image, removed_image) = match &image.edit {
        Some(PauseImage::Set(image)) => (Some(image.as_str()), None),
        Some(PauseImage::Remove(image)) => (None, Some(image.as_str())),
        None => (None, None),
    };
    let wanted = runtime::Wanted {
        version: worker.cri_server().map(|(_, version)| version),
        driver,
        pause_image,
        removed_image,
        registries,
        own_mirrors: mirrors_claim.as_ref().map_or(&[], |claim| &claim.values),
    };
    let edits = known.runtimes().edits(runtime, wanted);
    // Mirrors that Docker had before kubejoin stay someone else's.
    if let Some(mirrors) = runtime::docker_mirrors(registries)
        && runtime == Runtime::Docker
        && (mirrors_claim.is_some() || !runtime::has_docker_mirrors(&known.observed.files))
    {
        after.runtime.push(Claim::new(mirrors_path, &mirrors, Replaced::Nothing));
    }
    after.runtime.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(edits)
}

/// There are two drivers, so a second change brings back the runtime's own.
fn driver_claim(worker: &Worker, runtime: Runtime, wanted: Option<CgroupDriver>) -> Option<Claim> {
    let found = worker.runtime_facts()?.runtime_cgroup_driver?;
    let next = wanted.unwrap_or(found);
    let replaced = match worker.driver_claim() {
        Some(claim) => claim.replaced.clone(),
        None => Replaced::Value(found.to_string().into()),
    };
    let value = next.to_string().into();
    (replaced != Replaced::of(Some(&value)))
        .then(|| Claim::new(Worker::driver_claim_path(runtime), &value, replaced))
}

/// Names the settings of others that the runtime ignores now, and would obey after these changes.
pub fn waking(known: &KnownNode<'_>, after: &Owned, changes: &[Change]) -> Option<String> {
    const MOST_NAMED: usize = 10;
    let mut files = PlannedFiles::over(&known.observed.files);
    for change in changes {
        files = files.with(&change.path, change.after.as_deref());
    }
    let is_edited = |runtime: &Runtime| {
        changes.iter().any(|change| change.service.as_deref() == Some(runtime.descriptor().cri.unit))
    };
    let runtime = Runtime::ALL.into_iter().find(is_edited)?;
    let mut woken = known.runtimes().woken_by(runtime, &files);
    let requested_image = after.request.as_ref().and_then(|request| request["pause_image"].as_str());
    woken
        .retain(|setting| setting.pause_image.is_none() || setting.pause_image.as_deref() != requested_image);
    let mut names: Vec<String> = woken
        .iter()
        .take(MOST_NAMED)
        .map(|setting| format!("{} ({})", setting.name, setting.source))
        .collect();
    if woken.len() > MOST_NAMED {
        names.push(format!("{} more", woken.len() - MOST_NAMED));
    }
    let names = (!names.is_empty()).then(|| listed(names, "and"))?;
    Some(format!("The edit of its config would switch on settings that {runtime} now ignores: {names}"))
}

/// The runtime's units, if what is requested of it is in its files already, but came after its start.
pub fn unaware_services(
    known: &KnownNode<'_>,
    worker: &Worker,
    owned: &Owned,
) -> Result<Vec<&'static str>, FileError> {
    let Some(runtime) = worker.registration.runtime else { return Ok(Vec::new()) };
    let descriptor = runtime.descriptor();
    let mut units = Vec::new();
    for value in known.runtime.iter().flat_map(|running| &running.unapplied).filter(|value| value.is_due) {
        if value.option == "cgroup_driver" {
            units.push(runtime.puller().unit);
        }
        units.push(descriptor.cri.unit);
    }
    // Restarting Docker stops its containers, so a mere doubt is not enough there.
    if descriptor.engine.is_none() && may_lack_new_request(known, worker, owned)? {
        units.push(descriptor.cri.unit);
    }
    Ok(units)
}

/// Where the runtime does not tell, the times of its files have to.
fn may_lack_new_request(known: &KnownNode<'_>, worker: &Worker, owned: &Owned) -> Result<bool, FileError> {
    const OPTIONS: [&str; 6] = [
        "configure_runtime",
        "cgroup_driver",
        "pause_image",
        "registry_mirrors",
        "registry_ca_certs",
        "registry_auth",
    ];
    let was_requested = match (&owned.request, &worker.request_for_record) {
        (Some(last), Some(new)) => OPTIONS.iter().all(|option| last[option] == new[option]),
        _ => false,
    };
    let has_told = known.runtime_answer().is_some_and(|answer| {
        answer.cgroup_driver.is_some()
            && (answer.pause_image.is_some() || worker.pause_image.is_none())
            && worker.registries.options().is_empty()
    });
    let Some(runtime) = worker.registration.runtime else { return Ok(false) };
    if worker.configure_runtime.is_none() || was_requested || has_told {
        return Ok(false);
    }
    let Some(started) = known.observed.start_time(runtime.descriptor().cri.unit)? else { return Ok(false) };
    Ok(!newer_than(started, known.runtimes().config(runtime).sources, &known.observed.files)?.is_empty())
}

/// The services that read none of the changed files, but learnt the cgroup driver from one that does.
pub fn dependent_services(known: &KnownNode<'_>, changes: &[Change]) -> Result<Vec<&'static str>, FileError> {
    let mut services = Vec::new();
    let mut files = PlannedFiles::over(&known.observed.files);
    for change in changes.iter().filter(|change| change.is_runtimes()) {
        if let Some(service) = &change.service
            && !change.only_reload
        {
            services.extend(dependent_service(&known.observed.files, service)?);
        }
        files = files.with(&change.path, change.after.as_deref());
    }
    if let Some(runtime) = known.facts.container_runtime
        && changes.iter().any(Change::is_runtimes)
    {
        let after = RuntimeFiles { files: &files, ..known.runtimes() };
        if known.runtimes().config(runtime).cgroup_driver != after.config(runtime).cgroup_driver {
            services.push(KUBELET);
        }
    }
    Ok(services)
}
