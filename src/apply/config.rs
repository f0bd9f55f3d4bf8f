//! Merges patched fields into the kubelet's config on a joined node, as kubeadm did during the join,
//! and takes back those that are no longer asked for.

use serde_json::Value as Json;

use super::claims::{self, Claim, Keys, Replaced};
use super::record::Owned;
use super::yaml_edit;
use crate::catalog::KubeadmDefault;
use crate::finding::{Code, Place, Report};
use crate::host::{CONFIG_FILE, IoFailure, KubeletFiles};
use crate::request::Document;
use crate::resolve::{Settings, Worker, is_empty};

pub struct Converged {
    /// The file with nothing of kubejoin's that could be taken back.
    pub without_kubejoin: Option<String>,
    pub text: Option<String>,
    pub claims: Vec<Claim>,
    /// Fields that are given up in this run, without the cluster's value to return to.
    pub unrestored: Vec<Keys>,
}

/// Call it while `worker.base` still holds `cluster_kubelet_config`.
pub fn converge(
    files: &KubeletFiles<'_>,
    worker: &Worker,
    owned: &Owned,
    report: &mut Report,
) -> Result<Converged, IoFailure> {
    let text = files.text(CONFIG_FILE)?;
    let wanted = Settings::nested(worker.patched());
    let document =
        Document { name: Some(CONFIG_FILE.into()), bytes: text.as_deref().unwrap_or_default().as_bytes() };
    let parsed = match document.parse() {
        Ok(parsed) => parsed,
        Err(unreadable) => {
            let problem = if text.is_some() {
                format!("cannot be read. {}", unreadable.finding(None).message)
            } else {
                "is missing.".to_owned()
            };
            let (message, at) = (format!("The kubelet's config {CONFIG_FILE} {problem}"), &Place::default());
            let help = "Fix it, or fetch it again with `kubeadm upgrade node phase kubelet-config`.";
            if !is_empty(&wanted) || !owned.fields.is_empty() {
                report.error(Code::UnreadableNodeFile, at, message, help);
            } else if text.is_some() {
                report.warn(
                    Code::UnreadableNodeFile,
                    at,
                    message,
                    format!("{help} Until then kubeadm's defaults are assumed."),
                );
            }
            return Ok(Converged {
                without_kubejoin: None,
                text,
                claims: Vec::new(),
                unrestored: Vec::new(),
            });
        }
    };
    let (mut config, held) = claims::undo(&parsed.to_json(), &owned.fields);
    let cluster = worker.base.config.as_ref().map(values_of);
    let asked_on_any_route = values_of(&worker.settings);
    let (mut claims, mut unrestored) = (Vec::new(), Vec::new());
    for claim in held.iter().filter(|claim| claim.replaced == Replaced::Unknown) {
        match &cluster {
            _ if claims::get(&wanted, &claim.path).is_some() => {}
            // Another route covers it now, so it is dealt with once that stops.
            _ if claims::get(&asked_on_any_route, &claim.path).is_some() => claims.push((*claim).clone()),
            Some(cluster)
                if claims::get(cluster, &claim.path).is_some() || !is_kubeadms(&claim.path, worker) =>
            {
                claims::set(&mut config, &claim.path, claims::get(cluster, &claim.path));
            }
            _ => {
                give_up(&claim.path, &mut config, worker, report);
                unrestored.push(claim.path.clone());
            }
        }
    }
    let rewritten = |config: &Json| text.as_deref().map(|text| yaml_edit::rewritten(text, &parsed, config));
    let without_kubejoin = rewritten(&config);
    for (path, value) in claims::leaves(&wanted) {
        let found = claims::get(&config, &path);
        let earlier = held.iter().find(|claim| claim.path == path);
        // An empty map merges into one that is there.
        if value.is_object() && found.is_some_and(Json::is_object) && earlier.is_none() {
            continue;
        }
        let replaced = match earlier {
            Some(claim) => claim.replaced.clone(),
            None if owned.unrestored.contains(&path) => Replaced::Unknown,
            None => Replaced::of(found),
        };
        claims::set(&mut config, &path, Some(value));
        claims.push(Claim::new(path, value, replaced));
    }
    Ok(Converged { without_kubejoin, text: rewritten(&config), claims, unrestored })
}

/// The claims on fields that the join patches into the config.
pub fn claims_before_join(patch: &Json) -> Vec<Claim> {
    let fields = claims::leaves(patch)
        .into_iter()
        .filter(|(path, _)| !Settings::HEADER.iter().any(|(key, _)| path == &[*key]));
    fields.map(|(path, value)| Claim::new(path, value, Replaced::Unknown)).collect()
}

fn values_of(settings: &Settings) -> Json {
    Settings::nested(settings.iter().map(|(name, setting)| (name.as_str(), &setting.value)))
}

fn is_kubeadms(path: &[String], worker: &Worker) -> bool {
    KubeadmDefault::find(&path.join("."), worker.target.kubeadm).is_some()
}

fn give_up(path: &[String], config: &mut Json, worker: &Worker, report: &mut Report) {
    let name = path.join(".");
    let outcome = if is_kubeadms(path, worker) {
        "kubeadm always sets it, so it keeps its value rather than being guessed"
    } else {
        claims::set(config, path, None);
        "The key is removed, so the kubelet uses its own default"
    };
    let message = format!(
        "{name} is no longer asked for, and the cluster's value for it is not known here. {outcome}."
    );
    let help = "If the cluster has its own value, run refresh_command, which also drops hand edits. With cluster_kubelet_config, apply restores such values itself.";
    report.warn(
        Code::ClusterValueUnknown,
        &Place::option(&format!("kubelet_extra_config.{name}")),
        message,
        help,
    );
}
