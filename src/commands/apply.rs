//! `apply`: makes the node's files match a request.

use super::{Options, Outcome, Response};
use crate::execute::{Executor, Failure, Progress};
use crate::files::FileError;
use crate::finding::{Code, Place, Report};
use crate::observe::Observed;
use crate::plan::{self, FilePlan, HostChanges};
use crate::render::{self, Allocatable, Rendered};
use crate::request::{Layers, Request};
use crate::resolve::Worker;
use crate::validate;

pub fn apply(
    layers: Option<Layers>,
    options: Options<'_>,
    progress: &mut dyn Progress,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        let system = options.open_or_missing()?;
        let Some(request) = layers.map(|layers| Request::for_node(layers, report)) else { return Ok(None) };
        let mut executor = Executor::lock(&system, options.dry_run, progress)?;
        let observed = Observed::read(&system, &request);
        *outcome = Outcome::of_node(&observed, &request);
        let Some((worker, rendered, planned)) = planned(&request, &observed, None, report)? else {
            return Ok(None);
        };
        write(planned, &mut executor, options, outcome, report)?;
        Ok(Some((worker.target, rendered)))
    })
}

/// The stages between `observe` and `execute`. `None` if they could not get as far as a plan.
pub(super) fn planned(
    request: &Request,
    observed: &Observed,
    is_steady: Option<bool>,
    report: &mut Report,
) -> Result<Option<(Worker, Rendered, FilePlan)>, FileError> {
    if !validate::node_state(observed, report) {
        return Ok(None);
    }
    validate::programs::version(request, observed, report);
    let Some(worker) = Worker::resolve_on(request, observed, report)? else { return Ok(None) };
    validate::on_node(&worker, observed, report)?;
    let rendered =
        Rendered { allocatable: Allocatable::of(&worker, Some(observed)), ..render::files(&worker, report) };
    let plan =
        worker.node.as_ref().map(|node| plan::apply(&worker, node, &rendered, observed, is_steady, report));
    Ok(plan.transpose()?.map(|plan| (worker, rendered, plan)))
}

/// Changes the files unless the request is refused, and leaves the restarts to the caller.
pub(super) fn write(
    planned: FilePlan,
    executor: &mut Executor<'_>,
    options: Options<'_>,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<(), Failure> {
    if !report.refuses() {
        if planned.host != HostChanges::default() {
            let help = format!(
                "`kubejoin converge` or a reboot does that, and so does `{}`.",
                planned.host.commands().join(" && ")
            );
            report.note(
                Code::HostChange,
                &Place::option("configure_host"),
                "What configure_host provides is not in effect yet.",
                help,
            );
        }
        let written = outcome.with_files(&planned, options.diff.then_some(&report.secrets));
        executor.run(&planned.into_plan())?;
        *outcome = written;
    }
    Ok(())
}
