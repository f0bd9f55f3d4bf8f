//! `rollback`: puts back what the last changing `apply` replaced.

use super::{Options, Outcome, Response};
use crate::finding::Report;
use crate::observe::Observed;
use crate::request::Request;
use crate::system::{Lock, System};
use crate::{execute, plan, validate};

pub fn rollback(options: Options<'_>) -> Response {
    Response::of_node(Report::default(), |outcome, report| {
        let (system, request) = (System::open(options.root)?, Request::empty());
        let mut lock = Lock::acquire(&system.root)?;
        let observed = Observed::read(&system, &request);
        *outcome = Outcome::of_node(&observed, &request);
        if validate::node_state(&observed, report)
            && let Some(plan) = plan::rollback(&observed, report)?
            && !report.refuses()
        {
            if !options.dry_run {
                execute::file_steps(&plan, &system, &mut lock)?;
            }
            outcome.add(&plan, options.diff.then_some(&report.secrets));
        }
        Ok(None)
    })
}
