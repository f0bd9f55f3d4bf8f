//! `facts`: the node as it is, for a caller that has no request yet.

use std::path::Path;

use super::{Outcome, Response};
use crate::files::FileError;
use crate::finding::Report;
use crate::observe::Observed;
use crate::request::Request;
use crate::resolve::KnownNode;
use crate::system::System;

/// It takes no lock, so that gathering facts never waits for a run.
pub fn facts(root: Option<&Path>) -> Response {
    let mut host_facts = None;
    let mut response = Response::of_node(Report::default(), |outcome, _| {
        let request = Request::empty();
        let observed = Observed::read(&System::open(root)?, &request, None, None);
        let known = KnownNode::new(&observed, &request);
        *outcome = Outcome::of_node(&known, &request);
        let mut facts = known.facts.clone();
        if known.is_joined()
            && let Ok(kubelet) = &observed.kubelet
        {
            facts.kubelet_flags = Some(kubelet.flags_without_secrets());
            facts.kubelet_config = kubelet.config_without_secrets();
        }
        host_facts = Some(facts);
        match observed.join.error {
            Some(error @ FileError::Io { .. }) => Err(error.into()),
            _ => Ok(None),
        }
    });
    response.host_facts = host_facts;
    response
}
