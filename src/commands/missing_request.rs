//! What comes before `apply` and `converge` where a wrapper has no request to give them.

use super::{Options, Outcome, Response, Run};
use crate::finding::Report;
use crate::observe::Observed;
use crate::request::Request;
use crate::resolve::KnownNode;
use crate::validate::missing_request::would_remove_settings;

/// `None` if the command may go on with an empty request. It then reports a node that cannot be read.
pub fn refuse_missing_request(options: Options<'_>, help: &str, report: &Report) -> Option<Response> {
    let request = Request::empty();
    let observed = Observed::read(&options.open().ok()?, &request, None, None);
    let mut report = report.clone();
    would_remove_settings(&observed.record().ok()??.owned, help, &mut report);
    if !report.refuses() {
        return None;
    }
    Some(Response::of_node(report, |outcome, _| {
        *outcome = Outcome::of_node(&KnownNode::new(&observed, &request), &request);
        outcome.run = Some(Run::default());
        Ok(None)
    }))
}
