//! `apply`: makes the node's files match a request.

use super::{Options, Outcome, Response};
use crate::execute::{Executor, Progress};
use crate::finding::Report;
use crate::observe::Observed;
use crate::plan::{self, Policy};
use crate::procedure::{self, History};
use crate::request::{Layers, Request};
use crate::resolve::{ConfigSource, KnownNode};
use crate::validate::drain::DrainOutlook;

pub fn apply(
    layers: Option<Layers>,
    options: Options<'_>,
    progress: &mut dyn Progress,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        let system = options.open_or_missing()?;
        let Some(layers) = layers else { return Ok(None) };
        let request = Request::for_node(layers, report);
        let mut executor = Executor::new(&system, options.dry_run, &report.secrets, progress).locked()?;
        let observed = Observed::read(&system, &request, None, None);
        let known = KnownNode::new(&observed, &request);
        *outcome = Outcome::of_node(&known, &request);
        let Some(judged) = plan::judge(&request, &known, ConfigSource::Node, &Policy::default(), report)?
        else {
            return Ok(None);
        };
        judged.report_drain(DrainOutlook::NotPermitted, report);

        let history = History::from(executor.run(procedure::files_only(judged.plan, report)));

        history.report(report);
        *outcome = Outcome::after(&history, &known, &request, options.diff.then_some(&report.secrets));
        Ok(Some((judged.worker.target, judged.rendered)))
    })
}
