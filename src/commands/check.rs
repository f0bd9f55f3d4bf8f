//! `check`: the findings alone, for one release or for each minor release of an upgrade.

use super::Response;
use super::render::Checked;
use crate::catalog::{Behaviour, Release};
use crate::finding::{Code, Finding, Given, Lacks, Place, Report, Severity};
use crate::render::Rendered;
use crate::request::{Layers, Request};
use crate::resolve::Target;
use crate::types::{Route, Version};

#[derive(Clone, Copy)]
pub struct Check {
    /// Replaces the request's own.
    pub version: Option<Version>,
    pub upgrade_to: Option<Version>,
    /// Whether the node gets its token and finds its facts later, as the nodes of an inventory do.
    pub is_before_node: bool,
}

pub fn check(layers: Option<Layers>, asked: Check, mut report: Report) -> Response {
    let mut response = match (asked.request(layers, &mut report), asked.upgrade_to) {
        (Some(request), Some(last)) => upgrade(request, last.release, asked, &report),
        (request, _) => Response::new(request.and_then(|request| asked.judge(&request, &mut report)), report),
    };
    // Its output goes to CI logs, where the token must not.
    response.rendered = Rendered { allocatable: response.rendered.allocatable, ..Rendered::default() };
    response
}

impl Check {
    pub(super) fn request(self, layers: Option<Layers>, report: &mut Report) -> Option<Request> {
        let mut request = Request::for_version(layers?, self.version, report);
        request.discovery.token_follows = self.is_before_node;
        let needs_credentials = !self.is_before_node && request.host_facts.joined != Some(true);
        if needs_credentials && request.discovery.is_left_out(report) {
            request.discovery.token_follows = true;
            let message = "The request has no credentials, so only the rest of it is checked.";
            let help = "To join a node, add join_command.";
            report.note(Code::NotChecked, &Place::default(), message, help);
        }
        Some(request)
    }

    pub(super) fn judge(self, request: &Request, report: &mut Report) -> Option<(Target, Rendered)> {
        let made = Checked::of(request, report).map(Checked::into_parts);
        if self.is_before_node {
            report.leave_to_node(Lacks::HostFact);
        }
        made
    }
}

/// The findings for the request's own release, then those that each later one adds, up to `last`.
fn upgrade(mut request: Request, last: Release, asked: Check, read: &Report) -> Response {
    let mut report = read.clone();
    let made = asked.judge(&request, &mut report);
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
        if let Some((target, _)) =
            asked.judge(&request, &mut report).filter(|(target, _)| target.route != route)
        {
            let message = format!(
                "kubejoin delivers config fields by the route {}, where it used {route}.",
                target.route
            );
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
    format!(
        "Once kubeadm and the kubelet are upgraded, run converge or apply, which moves the settings.{upgrades}"
    )
}
