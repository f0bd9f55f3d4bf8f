//! `status`: whether the running node is what was asked. It changes nothing, and takes no lock.

use std::path::Path;

use serde::Serialize;

use super::{Options, Outcome, Response, apply};
use crate::cluster::Obstacle;
use crate::execute::Failure;
use crate::finding::{Code, Place, Report, Severity};
use crate::observe::{Inquiry, KubeletService, LiveKubelet, Observed};
use crate::request::{Layers, Request};
use crate::system::System;
use crate::types::Version;
use crate::validate;
use crate::validate::drift::{self, LiveSetting};

#[derive(Clone, Default, Serialize)]
pub struct NodeStatus {
    pub in_sync: bool,
    pub node_name: Option<String>,
    pub settings: Vec<LiveSetting>,
    /// Whether the live values were worked out from the files and the process, not read from /configz.
    pub inferred: bool,
    pub healthy: Option<bool>,
    pub ready: Option<bool>,
    pub running_kubelet_version: Option<Version>,
    pub installed_kubelet_version: Option<Version>,
    pub api_server_version: Option<Version>,
    pub certificate_expires: Option<String>,
}

/// With empty `layers` the request is the last one applied.
pub fn status(
    layers: Option<Layers>,
    options: Options<'_>,
    kubeconfig: Option<&Path>,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        outcome.status = Some(NodeStatus { inferred: true, ..NodeStatus::default() });
        let Some(layers) = layers else { return Ok(None) };
        on_system(&options.open()?, layers, options, kubeconfig, outcome, report).map(|()| None)
    })
}

pub(super) fn on_system(
    system: &System,
    layers: Layers,
    options: Options<'_>,
    kubeconfig: Option<&Path>,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<(), Failure> {
    let admin = options.read_kubeconfig(kubeconfig)?;
    let is_recorded = layers.is_empty();
    let request = match is_recorded {
        true => Observed::last_request(system)?.map(|last| Request::recorded(&last, report)),
        false => Some(Request::for_node(layers, report)),
    };
    if report.refuses() {
        return Ok(());
    }
    // Advice about the request has been given when it was applied, and is no reason to page anyone.
    report.waivers.strict = false;
    let has_request = request.is_some();
    let mut request = request.unwrap_or_else(Request::empty);
    request.host_facts.joined = request.host_facts.joined.filter(|_| system.host.is_none());
    let observed =
        Observed::with_cluster(system, &request, Inquiry { admin: admin.as_ref(), ..Inquiry::default() });
    *outcome = Outcome { status: outcome.status.take(), ..Outcome::of_node(&observed, &request) };
    let mut status = of_node(system, &observed, report)?;
    if outcome.joined {
        let live = LiveKubelet::read(system.host.as_deref(), &observed);
        status.inferred = live.configz.as_ref().is_none_or(Result::is_err);
        drift::of_process(&observed, &live, report)?;
        if has_request {
            status.settings = of_request(&request, is_recorded, &observed, &live, outcome, report)?;
        } else {
            let help = "Give the request as a FILE, or run converge once.";
            report.note(
                Code::NotChecked,
                &Place::default(),
                "No request is on record, so no setting is compared.",
                help,
            );
        }
    }
    outcome.status = Some(NodeStatus { in_sync: !report.refuses(), ..status });
    Ok(())
}

fn of_node(system: &System, observed: &Observed, report: &mut Report) -> Result<NodeStatus, Failure> {
    let is_joined = observed.facts.joined == Some(true);
    let service = system
        .host
        .as_deref()
        .filter(|_| is_joined)
        .map(|host| KubeletService::read(host, observed))
        .transpose()?;
    let cluster = observed.asked_cluster();
    let installed = observed.facts.kubelet_version;
    let running = service
        .as_ref()
        .filter(|service| service.unit.is_running())
        .and_then(|service| service.outdated.or(installed));
    drift::of_membership(observed, report);
    service.iter().for_each(|service| drift::of_service(observed, service, report));
    match &observed.cluster {
        Some(Err(obstacle)) => validate::cluster::not_asked(obstacle, report),
        Some(Ok(cluster)) => {
            running.iter().for_each(|running| {
                validate::cluster::kubelet_skew(running.release, cluster.api_server, report)
            });
            match &cluster.node {
                Ok(node) => drift::of_node_object(&cluster.access.name, node.as_ref(), report),
                Err(error) => validate::cluster::not_asked(
                    &Obstacle::of_call(&cluster.access.connection, error),
                    report,
                ),
            }
        }
        None => {}
    }
    Ok(NodeStatus {
        node_name: observed.node_name(),
        inferred: true,
        healthy: service.map(|service| service.is_up),
        ready: cluster.and_then(|cluster| Some(cluster.known_node()?.is_ready())),
        running_kubelet_version: running,
        installed_kubelet_version: installed,
        api_server_version: cluster.and_then(|cluster| cluster.api_server),
        certificate_expires: observed.join.expiry().map(|time| time.to_string()),
        ..NodeStatus::default()
    })
}

fn of_request(
    request: &Request,
    is_recorded: bool,
    observed: &Observed,
    live: &LiveKubelet,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<Vec<LiveSetting>, Failure> {
    let mut judged = Report::default();
    judged.waivers = report.waivers.clone();
    let planned = apply::planned(request, observed, Some(true), &mut judged)?;
    let mut is_sound = true;
    for mut finding in judged.finish().into_iter().filter(|finding| finding.severity == Severity::Error) {
        // A request that was once accepted is refused now only because the node has changed.
        if is_recorded || [Code::Overridden, Code::NeedsDrain].contains(&finding.code) {
            finding.code = Code::Drift;
        }
        is_sound &= finding.code == Code::Drift;
        report.add(finding).never_allow();
    }
    let Some((worker, _, planned)) = planned.filter(|_| is_sound) else { return Ok(Vec::new()) };
    *outcome = Outcome {
        changed: false,
        health_url: outcome.health_url.clone(),
        ..outcome.with_files(&planned, None)
    };
    drift::of_files(&planned.files, report);
    drift::of_labels(&worker, observed, report)?;
    Ok(drift::of_settings(&worker, observed.kubelet()?, live, report))
}
