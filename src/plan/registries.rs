//! The changes to kubejoin's own files for the runtime's mirrors, CAs, passwords and proxy.

use super::Change;
use crate::catalog::field;
use crate::files::paths::KUBECONFIG;
use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report};
use crate::record::Owned;
use crate::resolve::{KnownNode, Worker};
use crate::runtime::{self, RuntimeEdit, RuntimeFiles};
use crate::system::Connection;
use crate::types::{ANY_REGISTRY, Registries, Runtime, without_port};

const KUBEADMS_DOMAIN: &str = "cluster.local";

pub struct RegistryChanges {
    /// They come before the edits of the runtime's config, which can put them into effect.
    pub written: Vec<Change>,
    pub removed: Vec<Change>,
}

/// The request's settings, with all that must bypass the proxy. `after` keeps those for runs that cannot ask.
pub fn wanted(
    known: &KnownNode<'_>,
    worker: &Worker,
    before: &Owned,
    after: &mut Owned,
    report: &mut Report,
) -> Registries {
    let mut wanted = worker.registries.clone();
    let Some(proxy) = &mut wanted.proxy else { return wanted };
    let mut learnt = if worker.is_joined() { before.no_proxy.clone() } else { Vec::new() };
    for entry in cluster_addresses(known, worker) {
        if !learnt.contains(&entry) {
            learnt.push(entry);
        }
    }
    for entry in &learnt {
        if !proxy.no_proxy.contains(entry) {
            proxy.no_proxy.push(entry.clone());
        }
    }
    if proxy.no_proxy.iter().all(|entry| !entry.contains('/')) {
        let message =
            "The cluster's subnets are not known, so no_proxy lacks them. Network plugins need them there.";
        let help = "`kubejoin converge` adds them. Or put the service and pod subnets in no_proxy.";
        report.note(Code::NotChecked, &Place::option("runtime_proxy"), message, help);
    }
    after.no_proxy = learnt;
    wanted
}

/// Network plugins inherit the runtime's environment, and call the API server by its Service.
fn cluster_addresses(known: &KnownNode<'_>, worker: &Worker) -> Vec<String> {
    let cluster = known.observed.asked_cluster();
    let mut servers = Vec::new();
    match &worker.join {
        Some(join) => {
            servers.extend(join.trust.address.as_ref().map(ToString::to_string));
            servers.extend(cluster.map(|cluster| cluster.access.connection.host().to_owned()));
        }
        None => servers
            .extend(Connection::read(&known.observed.files, KUBECONFIG).map(|own| own.host().to_owned())),
    }
    let mut addresses = Vec::new();
    for server in servers {
        let host = without_port(&server);
        // A mirror on the API server's machine may still need the proxy.
        let is_shared = worker.registries.all_mirrors().any(|mirror| without_port(&mirror.host) == host);
        addresses.push(if is_shared { server.clone() } else { host.to_owned() });
    }
    addresses.extend(cluster.into_iter().flat_map(|cluster| cluster.subnets.clone()));
    addresses.push(".svc".to_owned());
    let domain = worker.effective().text(field::CLUSTER_DOMAIN);
    addresses
        .push(format!(".{}", if domain.is_empty() { KUBEADMS_DOMAIN } else { domain.trim_matches('.') }));
    addresses
}

/// `edited` are the node's files with the edits of the runtime's config. Also gives `after` its files.
pub fn changes(
    known: &KnownNode<'_>,
    edited: &dyn Files,
    runtime: Option<Runtime>,
    wanted: &Registries,
    before: &Owned,
    after: &mut Owned,
    report: &mut Report,
) -> Result<RegistryChanges, FileError> {
    let files = &known.observed.files;
    let mut changes = RegistryChanges { written: Vec::new(), removed: Vec::new() };
    let mut own = Vec::new();
    if let Some(runtime) = runtime {
        match (RuntimeFiles { files: edited, ..known.runtimes() }).registry_files(runtime, wanted) {
            Ok(found) => own = found,
            Err(refusal) => {
                let at = Place::option(refusal.option);
                report
                    .error(refusal.code, &at, refusal.invalid.problem, refusal.invalid.remedy)
                    .never_allow();
                return Ok(changes);
            }
        }
        check_others_settings(known, edited, runtime, wanted, report)?;
    }
    for file in &own {
        after.registry_files.push(file.path.clone());
        changes.written.extend(Change::of_registry_file(files, file, Some(&file.content))?);
    }
    for path in runtime::own_registry_files(files, &before.registry_files)? {
        if !after.registry_files.contains(&path) {
            let file = RuntimeEdit::of_registry_file(&path, String::new());
            changes.removed.extend(Change::of_registry_file(files, &file, None)?);
        }
    }
    Ok(changes)
}

fn check_others_settings(
    known: &KnownNode<'_>,
    edited: &dyn Files,
    runtime: Runtime,
    wanted: &Registries,
    report: &mut Report,
) -> Result<(), FileError> {
    if let Some(proxy) = &wanted.proxy {
        for (name, source) in runtime::replaced_proxy_variables(edited, runtime, proxy)? {
            let message =
                format!("{source} gives {runtime} another {name}, and runtime_proxy takes its place.");
            let help = "Put what is still needed of it in runtime_proxy, and remove it there.";
            report.warn(Code::RuntimeChange, &Place::option("runtime_proxy"), message, help);
        }
    }
    if runtime != Runtime::Containerd {
        return Ok(());
    }
    let obeyed = known.runtimes().others_hosts_files();
    for path in (RuntimeFiles { files: edited, ..known.runtimes() }).others_hosts_files() {
        if !obeyed.contains(&path) {
            let message =
                format!("containerd ignores {path} now, and would obey it beside kubejoin's files.");
            let help = "Remove it. Or switch it on by running once with dormant-drop-in in allow.";
            report.error(Code::DormantDropIn, &Place::option("configure_runtime"), message, help);
        }
        if wanted.mirrors.contains_key(ANY_REGISTRY) {
            let message =
                format!("The mirrors for * do not apply to the registry of {path}, which is not kubejoin's.");
            let help = "If they should, move what it says into the request and remove its folder.";
            report.warn(Code::NoEffect, &Place::option("registry_mirrors"), message, help);
        }
    }
    Ok(())
}
