//! `facts`: the node as it is, for a caller that has no request yet.

use std::path::Path;

use super::{Outcome, Response};
use crate::files::FileError;
use crate::finding::Report;
use crate::observe::Observed;
use crate::request::Request;
use crate::system::System;

/// It takes no lock, so that gathering facts never waits for a run.
pub fn facts(root: Option<&Path>) -> Response {
    let mut host_facts = None;
    let mut response = Response::of_node(Report::default(), |outcome, _| {
        let request = Request::empty();
        let observed = Observed::read(&System::open(root)?, &request);
        *outcome = Outcome::of_node(&observed, &request);
        host_facts = Some(observed.facts);
        observed
            .join
            .error
            .filter(|error| matches!(error, FileError::Io { .. }))
            .map_or(Ok(None), |error| Err(error.into()))
    });
    response.host_facts = host_facts;
    response
}
