//! `leave`: takes a worker out of its cluster. No other command resets a node.

use std::path::Path;

use super::outcome::Run;
use super::{Options, Outcome, Response, draining};
use crate::execute::{Executor, Failure, Progress, Status};
use crate::finding::{Code, Place, Report, Severity};
use crate::node::Membership;
use crate::observe::{Inquiry, Observed};
use crate::plan::{self, DrainPolicy, Plan, Step};
use crate::request::{Layers, Request};
use crate::system::System;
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
        on_system(&options.open()?, layers, options, asked, progress, outcome, report).map(|()| None)
    })
}

pub(super) fn on_system(
    system: &System,
    layers: Layers,
    options: Options<'_>,
    asked: &Leave<'_>,
    progress: &mut dyn Progress,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<(), Failure> {
    let mut request = Request::read(layers, report);
    request.host_facts.joined = None;
    let admin = options.read_kubeconfig(asked.kubeconfig)?;
    let mut executor = Executor::lock(system, options.dry_run, progress)?;
    let observed =
        Observed::with_cluster(system, &request, Inquiry { admin: admin.as_ref(), ..Inquiry::default() });
    *outcome = Outcome { run: Some(Run::default()), ..Outcome::of_node(&observed, &request) };
    if !validate::leave::may_leave(&observed, report) {
        return Ok(());
    }
    let drain = asked.drain.zip(system.host.as_deref()).and_then(|(policy, host)| {
        draining::step(&observed, host, policy, " --no-drain leaves without a drain.", report)
    });
    // Whoever gives a kubeconfig expects the Node to go too.
    if let (Some(Err(obstacle)), Some(_), None) = (&observed.cluster, &admin, asked.drain) {
        report
            .add(obstacle.finding(Severity::Error))
            .help
            .push_str(" Without --kubeconfig the Node is left in place.");
    }
    if report.refuses() {
        return Ok(());
    }
    let cluster = observed.asked_cluster();
    let has_node = outcome.joined && !cluster.is_some_and(|cluster| matches!(cluster.node, Ok(None)));
    let delete = cluster
        .filter(|cluster| has_node && cluster.access.is_admin)
        .map(|cluster| Step::DeleteNode(cluster.access.clone()));
    let run =
        Run { needs_admin: has_node && delete.is_none(), node_name: observed.node_name(), ..Run::default() };
    let steps = drain.into_iter().chain(plan::leave::reset(&observed, &request)?).chain(delete);
    let result =
        executor.run(&Plan { steps: steps.chain(plan::leave::remove_files(&observed, &request)?).collect() });
    if executor.steps.iter().any(|step| step.name == "reset" && step.status == Status::Done) {
        (outcome.membership, outcome.joined) = (Membership::Bare, false);
    }
    if result.is_ok() && observed.join.membership != Membership::Bare {
        validate::leave::what_remains(report);
        if let Some(name) = run.node_name.as_deref().filter(|_| run.needs_admin && !asked.admin_follows) {
            let message =
                format!("The Node {name} stays in the cluster, since a node may not delete its own.");
            let help = format!("Run `{}`.", shell_line(["kubectl", "delete", "node", name]));
            report.note(Code::LeftBehind, &Place::default(), message, help);
        }
    }
    outcome.set_run(Run { steps: executor.steps, ..run });
    result
}
