//! Brings kubeadm-flags.env in line with the request, and leaves the flags of others as they are.

use serde_json::Value as Json;

use crate::catalog::{Behaviour, KUBEADM_FLAGS, Release, field, flag, rows};
use crate::files::paths::FLAGS_FILE;
use crate::finding::{Code, Place, Report};
use crate::record::{Claim, Replaced, claims};
use crate::resolve::{KubeadmFlags, Worker, is_kubeadms_flag};
use crate::settings::{Settings, flag_shapes, text_of};
use crate::types::{Socket, quoted};

/// These say which node this is and which runtime it has, so they are never taken back.
const NEVER_CLAIMED: [&str; 2] =
    [flag::bare(flag::HOSTNAME_OVERRIDE), flag::bare(flag::CONTAINER_RUNTIME_ENDPOINT)];

/// The file's new text, and the claims on it. `socket` is a runtime that the node moves to, and
/// `name` one that the kubelet has to be told.
pub fn plan(
    file: &KubeadmFlags,
    worker: &Worker,
    socket: Option<&Socket>,
    name: Option<&str>,
    report: &mut Report,
) -> (Option<String>, Vec<Claim>) {
    let (release, held) = (worker.target.kubelet, claims::by_path(&file.held));
    let is_record_lost = worker.node.as_ref().is_some_and(|node| node.is_record_lost);
    let asked = asked_as_flags(worker);
    let mut wanted = asked.clone();
    add_fields_that_would_lose(&file.others, worker, &mut wanted);
    let (mut flags, mut claims) = (file.others.clone(), Vec::new());
    for (path, value) in claims::leaves(&wanted) {
        let (found, is_same) = (claims::get(&file.others, &path), claims::holds(&file.others, &path, value));
        let replaced = match (held.get(&path), found) {
            (Some(claim), _) => claim.replaced.clone(),
            _ if is_kubeadms_flag(&path, release) => Replaced::of(found),
            // A flag that only matches a requested field is not taken for kubejoin's, or the next plan would drop it.
            _ if is_same && is_record_lost && claims::get(&asked, &path).is_some() => Replaced::Nothing,
            (None, Some(other)) if !is_same => {
                taken_over(&path, other, worker, report);
                Replaced::of(found)
            }
            _ => Replaced::of(found),
        };
        if !is_same {
            claims::set(&mut flags, &path, Some(value));
        }
        claims.push(Claim::new(path, value, replaced));
    }
    let is_given_up = |claim: &&Claim| {
        claim.replaced == Replaced::Unknown
            && claims::get(&wanted, &claim.path).is_none()
            && claims::get(&flags, &claim.path).is_some()
    };
    for flag in file.held.iter().filter(is_given_up).map(|claim| claim.path.join(" ")) {
        let message = format!(
            "The flag {flag} is no longer asked for, but kubeadm's own value for it is not known, so it stays."
        );
        let help = format!("Change or remove it in {FLAGS_FILE}.");
        report.warn(Code::ClusterValueUnknown, &Place::default(), message, help).about(&flag);
    }
    report_unrequested(file, &wanted, worker, report);
    if let Some(socket) = socket {
        move_to(socket, release, &mut flags);
    }
    if let Some(name) = name {
        flags[flag::bare(flag::HOSTNAME_OVERRIDE)] = name.into();
    }
    (file.rewritten(&flags), claims)
}

/// A flag from before kubejoin outlasts the request. That is said on the first run, and when the request drops it.
fn report_unrequested(file: &KubeadmFlags, wanted: &Json, worker: &Worker, report: &mut Report) {
    let is_first_run = worker.node.as_ref().is_some_and(|node| node.is_first_run);
    let held = claims::by_path(&file.held);
    let help = format!(
        "To be rid of it, delete it from {FLAGS_FILE} and run again, which restarts the kubelet. \
         Or request the value that you want."
    );
    for (path, _) in claims::leaves(&file.others) {
        if claims::get(wanted, &path).is_some() || is_kubeadms_flag(&path, worker.target.kubelet) {
            continue;
        }
        let flag = format!("--{}", path.join(" "));
        let at = Place::option(&flag);
        match held.get(&path).map(|claim| &claim.replaced) {
            Some(Replaced::Value(_)) => {
                let message = format!(
                    "The request has dropped {flag}, but the node had that flag before kubejoin, and keeps it as it was then."
                );
                report.warn(Code::UnrequestedFlag, &at, message, help.as_str()).about(&path[0]);
            }
            // An earlier release of kubeadm may have written it.
            None if is_first_run && rows(KUBEADM_FLAGS, &path[0]).is_empty() => {
                let message =
                    format!("The kubelet has the flag {flag}, which the request does not give. It stays.");
                report.note(Code::UnrequestedFlag, &at, message, help.as_str()).about(&path[0]);
            }
            _ => {}
        }
    }
}

/// A flag beats any config file, so one that others left takes the requested value too.
/// One that has that value already is claimed all the same, so that dropping the field does not go unnoticed.
fn add_fields_that_would_lose(others: &Json, worker: &Worker, wanted: &mut Json) {
    let release = worker.target.kubelet;
    for (flag, found) in others.as_object().into_iter().flatten() {
        let name = Settings::name_of_flag(flag, release);
        let Some(setting) = worker.settings.get(&name).filter(|setting| !setting.as_flag) else { continue };
        let texts = Settings::written(&name, &setting.value, &worker.target).1.unwrap_or_default();
        let asked = flag_shapes(texts.iter().map(|text| (flag.as_str(), text.as_str())), release);
        for (path, value) in claims::leaves(&asked) {
            let merges =
                name == field::FEATURE_GATES && path.get(1).is_none_or(|gate| found.get(gate).is_none());
            if !merges {
                claims::set(wanted, &path, Some(value));
            }
        }
    }
}

fn move_to(socket: &Socket, release: Release, flags: &mut Json) {
    let mut set = |name: &str, value: Option<&str>| {
        claims::set(flags, &[flag::bare(name).to_owned()], value.map(Json::from).as_ref())
    };
    let is_shim = socket.is_dockershim();
    set(flag::CONTAINER_RUNTIME_ENDPOINT, Some(socket.address().as_str()).filter(|_| !is_shim));
    if release.has(Behaviour::Dockershim) {
        set(flag::CONTAINER_RUNTIME, (!is_shim).then_some("remote"));
        set(flag::NETWORK_PLUGIN, is_shim.then_some("cni"));
    }
}

pub fn asked_as_flags(worker: &Worker) -> Json {
    let mut flags = worker.flags();
    flags.retain(|(name, _)| !NEVER_CLAIMED.contains(name));
    let taints: Vec<String> =
        worker.registration.taints.iter().map(|taint| taint.value.to_string()).collect();
    flags.extend((!taints.is_empty()).then(|| (flag::bare(flag::REGISTER_WITH_TAINTS), taints.join(","))));
    flag_shapes(flags.iter().map(|(name, value)| (*name, value.as_str())), worker.target.kubelet)
}

fn taken_over(path: &[String], found: &Json, worker: &Worker, report: &mut Report) {
    let Some(flag) = path.first() else { return };
    let name = Settings::name_of_flag(flag, worker.target.kubelet);
    let at = worker
        .settings
        .get(&name)
        .map_or_else(|| Place::option("node_extra_taints"), |setting| setting.at.clone());
    let message = format!(
        "{FLAGS_FILE} gives --{} the value {}, which the requested one replaces.",
        path.join(" "),
        quoted(&text_of(found))
    );
    report
        .warn(
            Code::FlagTakenOver,
            &at,
            message,
            "The old value comes back if the setting is removed from the request.",
        )
        .about(&name)
        .about(flag);
}
