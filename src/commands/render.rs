//! `render`: every check, and the files, with nothing read from the node.

use super::Response;
use crate::finding::Report;
use crate::render::{self, Allocatable, Rendered};
use crate::request::{Layers, Request};
use crate::resolve::{Target, Worker};
use crate::validate;

/// `layers` is `None` where a file could not be read, which `report` then says.
pub fn render(layers: Option<Layers>, mut report: Report) -> Response {
    let request = layers.map(|layers| Request::read(layers, &mut report));
    Response::new(request.and_then(|request| rendered(&request, &mut report)), report)
}

pub(super) fn rendered(request: &Request, report: &mut Report) -> Option<(Target, Rendered)> {
    let worker = Worker::resolve(request, report)?;
    validate::worker(&worker, None, report);
    Some((
        worker.target,
        Rendered { allocatable: Allocatable::of(&worker, None), ..render::files(&worker, report) },
    ))
}
