//! `check --any-node`: refuses only a request that no node could accept.

use super::{Check, Response};
use crate::catalog::Release;
use crate::finding::{Code, Given, Lacks, Place, Report, Severity};
use crate::render::Rendered;
use crate::request::{Layers, Request};
use crate::types::Version;

/// `version` replaces the request's own. With neither, one known release that accepts is enough.
pub fn check_any_node(layers: Option<Layers>, version: Option<Version>, mut report: Report) -> Response {
    let asked = Check { version, upgrade_to: None, is_before_node: true };
    let Some(mut request) = asked.request(layers, &mut report) else { return Response::new(None, report) };
    // A joined node accepts the most, and the facts may predate its join.
    // A warning may not arise on a node that knows more.
    request.host_facts.joined = Some(true);
    report.waivers.strict = false;
    let facts = &request.host_facts;
    if request.kubernetes_version.is_some() || facts.kubernetes_version.or(facts.kubelet_version).is_some() {
        return errors(asked, Some(&request), report);
    }
    // These errors hold whatever the release.
    if report.refuses() {
        return errors(asked, None, report);
    }

    let mut fewest: Option<Response> = None;
    for release in Release::OLDEST.through(Release::NEWEST) {
        request.kubernetes_version =
            Some(Given { value: release.into(), at: Place::option("kubernetes_version") });
        let response = errors(asked, Some(&request), report.clone());
        if response.ok {
            return Response::new(None, Report::default());
        }
        fewest = fewest.filter(|older| older.findings.len() < response.findings.len()).or(Some(response));
    }
    let Some(mut response) = fewest else { return Response::new(None, report) };
    let mut note = Report::default();
    note.note(
        Code::MissingOption,
        &Place::option("kubernetes_version"),
        format!("No release from {} to {} accepts this request.", Release::OLDEST, Release::NEWEST),
        "The errors are those of the release that has the fewest. Give kubernetes_version to see another's.",
    );
    response.findings.extend(note.finish());
    response
}

fn errors(asked: Check, request: Option<&Request>, mut report: Report) -> Response {
    let made = request.and_then(|request| asked.judge(request, &mut report));
    let target = made.map(|(target, _)| (target, Rendered::default()));
    report.leave_to_node(Lacks::ClusterConfig);
    let mut response = Response::new(target, report);
    response.findings.retain(|finding| finding.severity == Severity::Error);
    response
}
