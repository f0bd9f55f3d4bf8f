//! `rollback`: puts back what the last changing `apply` replaced.

use super::{Options, Outcome, Response, apply};
use crate::execute::{Executor, Progress};
use crate::finding::Report;
use crate::observe::Observed;
use crate::request::Request;
use crate::{plan, validate};

pub fn rollback(options: Options<'_>, progress: &mut dyn Progress) -> Response {
    Response::of_node(Report::default(), |outcome, report| {
        let (system, request) = (options.open()?, Request::empty());
        let mut executor = Executor::lock(&system, options.dry_run, progress)?;
        let observed = Observed::read(&system, &request);
        *outcome = Outcome::of_node(&observed, &request);
        if validate::node_state(&observed, report)
            && let Some(planned) = plan::rollback(&observed, report)?
        {
            apply::write(planned, &mut executor, options, outcome, report)?;
        }
        Ok(None)
    })
}
