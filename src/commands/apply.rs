//! `apply`: makes the node's files match a request.

use super::{Options, Outcome, Response};
use crate::finding::Report;
use crate::node::FileError;
use crate::observe::Observed;
use crate::plan::{self, Plan};
use crate::render::{self, Rendered};
use crate::request::{Layers, Request};
use crate::resolve::Worker;
use crate::system::{Lock, System};
use crate::{execute, validate};

pub fn apply(layers: Option<Layers>, options: Options<'_>, report: Report) -> Response {
    Response::of_node(report, |outcome, report| {
        let system = System::open_or_missing(options.root)?;
        let Some(request) = layers.map(|layers| Request::read(layers, report)) else { return Ok(None) };
        let mut lock = Lock::acquire(&system.root)?;
        let observed = Observed::read(&system, &request);
        *outcome = Outcome::of_node(&observed, &request);
        let Some((worker, rendered, plan)) = planned(&request, &observed, report)? else { return Ok(None) };
        if !report.refuses() {
            if !options.dry_run {
                execute::file_steps(&plan, &system, &mut lock)?;
            }
            outcome.add(&plan, options.diff.then_some(&report.secrets));
        }
        Ok(Some((worker.target, rendered)))
    })
}

/// The stages between `observe` and `execute`. `None` if they could not get as far as a plan.
fn planned(
    request: &Request,
    observed: &Observed,
    report: &mut Report,
) -> Result<Option<(Worker, Rendered, Plan)>, FileError> {
    if !validate::node_state(observed, report) {
        return Ok(None);
    }
    let Some(worker) = Worker::resolve_on(request, observed, report)? else { return Ok(None) };
    validate::on_node(&worker, observed, report)?;
    let rendered = render::files(&worker, report);
    let plan = worker
        .node
        .as_ref()
        .map(|node| plan::apply(&worker, node, &rendered, observed, report))
        .transpose()?;
    Ok(plan.map(|plan| (worker, rendered, plan)))
}
