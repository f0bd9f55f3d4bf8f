//! `check`: the findings alone, for one release or for each minor release of an upgrade.

use super::Response;
use super::render::rendered;
use crate::catalog::{Behaviour, Release};
use crate::finding::{Code, Finding, Given, Place, Report, Severity};
use crate::render::Rendered;
use crate::request::{Layers, Request};
use crate::types::{Route, Version};

/// `version` replaces the request's own.
pub fn check(
    mut layers: Option<Layers>,
    version: Option<Version>,
    upgrade_to: Option<Version>,
    mut report: Report,
) -> Response {
    if version.is_some() {
        layers.iter_mut().for_each(|layers| layers.remove("kubernetes_version"));
    }
    let mut request = layers.map(|layers| Request::read(layers, &mut report));
    if let Some((request, version)) = request.as_mut().zip(version) {
        request.kubernetes_version = Some(Given { value: version, at: Place::option("kubernetes_version") });
        (request.host_facts.kubernetes_version, request.host_facts.kubelet_version) = (None, None);
    }
    let mut response = match (request, upgrade_to) {
        (Some(request), Some(last)) => upgrade(request, last.release, &report),
        (request, _) => Response::new(request.and_then(|request| rendered(&request, &mut report)), report),
    };
    // Its output goes to CI logs, where the token must not.
    response.rendered = Rendered { allocatable: response.rendered.allocatable, ..Rendered::default() };
    response
}

/// The findings for the request's own release, then those that each later one adds, up to `last`.
fn upgrade(mut request: Request, last: Release, read: &Report) -> Response {
    let mut report = read.clone();
    let made = rendered(&request, &mut report);
    let Some(start) = made.as_ref().map(|(target, _)| *target) else { return Response::new(made, report) };
    if last < start.version.release {
        let message =
            format!("--upgrade-to {last} is older than the request's release, {}.", start.version.release);
        report.error(
            Code::VersionMismatch,
            &Place::option("kubernetes_version"),
            message,
            "Give a later release.",
        );
    }
    let mut response = Response::new(made, report);
    let at = request.kubernetes_version.take().map(|given| given.at).unwrap_or_default();
    (request.host_facts.kubernetes_version, request.host_facts.kubelet_version) = (None, None);
    let (mut route, mut previous) = (start.route, response.findings.clone());
    for release in start.version.release.through(last).skip(1) {
        let mut report = read.clone();
        request.kubernetes_version = Some(Given { value: release.into(), at: at.clone() });
        if let Some((target, _)) = rendered(&request, &mut report).filter(|(target, _)| target.route != route)
        {
            let message =
                format!("Config fields travel by the route {}, and no longer by {route}.", target.route);
            report.note(
                Code::RouteChange,
                &Place::option("kubelet_config_route"),
                message,
                advice(target.route),
            );
            route = target.route;
        }
        if request.host_facts.cgroup_version == Some(1) && release.has(Behaviour::CgroupV1FailsPreflight) {
            report.warn(
                Code::CgroupV1,
                &Place::option("host_facts.cgroup_version"),
                "On cgroup v1, `kubeadm upgrade node` fails its preflight check SystemVerification.",
                "Move the node to cgroup v2, or upgrade with --ignore-preflight-errors=SystemVerification. `converge --upgrade` adds that where failCgroupV1 is false.",
            );
        }
        let findings = report.finish();
        let is_known = |new: &Finding| {
            new.code != Code::RouteChange
                && previous
                    .iter()
                    .any(|old| (old.code, old.severity, &old.path) == (new.code, new.severity, &new.path))
        };
        let added = findings.iter().filter(|finding| !is_known(finding)).cloned().map(|mut finding| {
            finding.from_version = Some(release.to_string());
            finding
        });
        response.findings.extend(added);
        previous = findings;
    }
    response.ok = response.findings.iter().all(|finding| finding.severity != Severity::Error);
    response
}

fn advice(route: Route) -> String {
    let upgrades = match route {
        Route::Patch => {
            format!(" Until {}, upgrades then need --patches.", Behaviour::DropIns.releases().first)
        }
        _ => String::new(),
    };
    format!("Run apply once kubeadm and the kubelet are upgraded, and it moves them.{upgrades}")
}
