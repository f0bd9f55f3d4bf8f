//! `leave`: takes a worker out of its cluster. No other command resets a node.

use std::path::Path;

use super::{Options, Outcome, Response, Run};
use crate::execute::{Executor, Progress};
use crate::finding::{Code, Place, Report};
use crate::node::Membership;
use crate::node::hardware;
use crate::observe::{Footprint, Inquiry, Observed};
use crate::plan::DrainPolicy;
use crate::procedure::{self, History, Step};
use crate::request::{Layers, Request};
use crate::resolve::KnownNode;
use crate::types::shell_line;
use crate::validate;

pub struct Leave<'a> {
    pub kubeconfig: Option<&'a Path>,
    pub drain: Option<DrainPolicy>,
    /// The caller goes on to delete the Node.
    pub admin_follows: bool,
}

pub fn leave(
    layers: Option<Layers>,
    options: Options<'_>,
    asked: &Leave<'_>,
    progress: &mut dyn Progress,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        outcome.run = Some(Run::default());
        let Some(layers) = layers else { return Ok(None) };
        let system = options.open()?;
        let mut request = Request::read(layers, report);
        // Also under `--root`, only the node's own files say whether it needs a reset.
        request.host_facts.joined = None;
        let admin = options.read_kubeconfig(asked.kubeconfig)?;
        let mut executor = Executor::new(&system, options.dry_run, &report.secrets, progress).locked()?;
        let inquiry = Inquiry { admin: admin.as_ref(), ..Inquiry::default() };
        let observed = Observed::read(&system, &request, Some(inquiry), None);
        let footprint = Footprint::read(&system, &observed, &request)?;
        let plan = procedure::leave::plan(
            &observed,
            footprint.as_ref(),
            &request,
            asked.drain,
            admin.is_some(),
            report,
        )?;
        let others_files =
            footprint.map(|footprint| footprint.others(&observed.files, procedure::leave::own_files(&plan)));
        let is_accepted = !report.refuses();
        let node_name = observed.node_name();
        let machine_id = Some(hardware::machine_id(&observed.files)?);
        let has_node = is_accepted && procedure::leave::has_node(&observed)?;
        let needs_admin = has_node && !plan.steps.iter().any(|step| matches!(step, Step::DeleteNode(_)));

        let history = History::from(executor.run(plan));

        history.report(report);
        if is_accepted
            && history.first_failure().is_none()
            && (has_node || observed.join.membership != Membership::Bare)
        {
            validate::leave::what_remains(&others_files.unwrap_or_default(), report);
            if let Some(name) = &node_name
                && needs_admin
                && !asked.admin_follows
            {
                let message =
                    format!("The Node {name} stays in the cluster, since a node may not delete its own.");
                let help = format!("Run `{}`.", shell_line(["kubectl", "delete", "node", name]));
                report.note(Code::LeftBehind, &Place::default(), message, help);
            }
        }
        let last_look = Observed::read(&system, &request, None, Some(&observed));
        *outcome = Outcome::after(&history, &KnownNode::new(&last_look, &request), &request, None);
        outcome.run = Some(Run { needs_admin, node_name, machine_id, ..Run::of(&history, &report.secrets) });
        Ok(None)
    })
}
