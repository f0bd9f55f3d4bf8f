//! `rollback`: puts back what the last change replaced.

use super::{Options, Outcome, Response};
use crate::execute::{Executor, Progress};
use crate::finding::{Code, Place, Report};
use crate::observe::Observed;
use crate::plan::Policy;
use crate::plan::rollback::Fallback;
use crate::procedure::{self, History};
use crate::request::Request;
use crate::resolve::KnownNode;
use crate::settings::Settings;
use crate::validate;
use crate::validate::drain::DrainOutlook;

pub fn rollback(options: Options<'_>, progress: &mut dyn Progress) -> Response {
    Response::of_node(Report::default(), |outcome, report| {
        let system = options.open()?;
        let request = Request::empty();
        let mut executor = Executor::new(&system, options.dry_run, &report.secrets, progress).locked()?;
        let observed = Observed::read(&system, &request, None, None);
        let known = KnownNode::new(&observed, &request);
        *outcome = Outcome::of_node(&known, &request);
        if !validate::node_state(&known, report) || report.refuses() {
            return Ok(None);
        }
        let undo = match observed.record()?.and_then(|record| record.undo.as_ref()) {
            Some(undo) if known.is_joined() => undo,
            _ => {
                let why =
                    if known.is_joined() { "no change is on record" } else { "the node has not joined" };
                let help = "Only the last change to a joined node is kept. Apply an earlier request instead.";
                report.warn(
                    Code::NothingToRollBack,
                    &Place::default(),
                    format!("There is nothing to roll back: {why}."),
                    help,
                );
                return Ok(None);
            }
        };
        let Some(planned) = Fallback::of(undo)[0].plan(undo, &observed, &Policy::default(), report)? else {
            return Ok(None);
        };
        for reason in &planned.comparison.drain {
            report.add(reason.finding(&Settings::default(), DrainOutlook::LeftToCaller));
        }

        let history = History::from(executor.run(procedure::files_only(planned, report)));

        history.report(report);
        *outcome = Outcome::after(&history, &known, &request, options.diff.then_some(&report.secrets));
        Ok(None)
    })
}
