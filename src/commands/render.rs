//! `render`: every check, and the files, with nothing read from the node.

use super::Response;
use crate::finding::{Code, Finding, Given, Place, Report};
use crate::render::{self, Allocatable, Remainder, Rendered, Role};
use crate::request::{Layers, Request};
use crate::resolve::{Target, Worker};
use crate::types::{Route, Version};
use crate::validate;

#[derive(Clone, Copy, Default)]
pub struct Render {
    /// Replaces the request's own.
    pub version: Option<Version>,
    pub caller_uses: CallerUses,
}

/// How much of the response the caller brings to the node. A request that needs more is refused.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CallerUses {
    #[default]
    Everything,
    Files,
    JoinFile,
}

/// `layers` is `None` where a file could not be read, which `report` then says.
pub fn render(layers: Option<Layers>, asked: Render, mut report: Report) -> Response {
    let mut made = None;
    let mut remainder = Remainder::default();
    if let Some(layers) = layers {
        let request = Request::for_version(layers, asked.version, &mut report);
        let checked = match asked.caller_uses {
            CallerUses::JoinFile => in_join_file(&request, &mut report),
            _ => Checked::of(&request, &mut report),
        };
        if let Some(checked) = checked {
            // These say what `converge` would do to the runtime. The remainder takes their place.
            report.remove(Code::RuntimeChange);
            if !report.refuses() {
                remainder = Remainder::of(&checked.worker, &request.host_facts, &mut report);
            }
            made = Some(checked.into_parts());
        }
    }
    if asked.caller_uses != CallerUses::Everything {
        report.refuse_all(Code::FilesNotEnough);
    }
    let mut response = Response::new(made, report);
    response.remainder = Some(if response.ok { remainder } else { Remainder::default() });
    response
}

pub(super) struct Checked {
    worker: Worker,
    rendered: Rendered,
}

impl Checked {
    pub(super) fn of(request: &Request, report: &mut Report) -> Option<Self> {
        let worker = Worker::resolve(request, report)?;
        validate::worker(&worker, None, report);
        let allocatable = Allocatable::of(&worker, None);
        let rendered = Rendered { allocatable, ..render::files(&worker, report) };
        Some(Self { worker, rendered })
    }

    pub(super) fn into_parts(self) -> (Target, Rendered) {
        (self.worker.target, self.rendered)
    }
}

/// Takes the flags route where that carries the request, and refuses a request that needs a second file.
fn in_join_file(request: &Request, report: &mut Report) -> Option<Checked> {
    let mut request = request.clone();
    // A caller that keeps the file in place must get the same one after the join.
    request.host_facts.joined = None;
    let mut obstacles = Vec::new();
    let mut checked = None;
    if request.route.is_none() {
        let route = Some(Given { value: Route::Flags, at: Place::option("kubelet_config_route") });
        let mut with_flags = report.clone();
        let attempt = Checked::of(&Request { route, ..request.clone() }, &mut with_flags);
        if with_flags.refuses() {
            obstacles = with_flags.into_errors();
        } else {
            *report = with_flags;
            checked = attempt;
        }
    }
    let checked = checked.or_else(|| Checked::of(&request, report))?;
    if !report.refuses() {
        refuse_other_files(&checked.rendered, &obstacles, report);
        for argument in checked.worker.join.iter().flat_map(|join| &join.arguments) {
            let message = format!("This release's join file cannot carry {argument}.");
            let name = argument.split('=').next().unwrap_or(argument).trim_start_matches('-');
            let help = format!("Add it to your `kubeadm join`, and allow files-not-enough:{name}.");
            report.warn(Code::FilesNotEnough, &Place::default(), message, help).about(name);
        }
    }
    Some(checked)
}

/// `obstacles` say why flags cannot carry the request.
fn refuse_other_files(rendered: &Rendered, obstacles: &[Finding], report: &mut Report) {
    let reasons: String = obstacles.iter().map(|obstacle| format!(" {}", obstacle.message)).collect();
    for file in rendered.files.iter().filter(|file| file.role != Role::JoinConfiguration) {
        let message = format!("The join file is not enough: this request also needs {}.{reasons}", file.path);
        let help = "Write all the files that render gives, or use `kubejoin converge`.";
        // Without that file the join or the kubelet fails, or the setting is lost.
        report.error(Code::FilesNotEnough, &Place::default(), message, help).never_allow();
    }
}
