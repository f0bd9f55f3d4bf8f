//! Makes a node match a request: a plan first, and then the only writes.

mod change;
mod claims;
mod config;
mod converge;
mod disk;
mod drain;
mod drop_ins;
mod flags;
mod node_object;
mod order;
mod outcome;
mod plan;
mod record;
mod recovery;
mod restarts;
mod rollback;
mod running;
mod runtime;
mod yaml_edit;

pub use change::Action;
pub use outcome::Outcome;

use crate::catalog::Release;
use crate::finding::{Code, Place, Report, listed};
use crate::host::{self, IoFailure, KubeletFiles, Root};
use crate::render::{Mode, Rendered};
use crate::request::Request;
use crate::resolve::{Target, Worker};
use crate::types::Runtime;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub dry_run: bool,
    pub diff: bool,
}

/// Fills in `outcome` as far as it gets. `None` if the request has no usable version.
pub fn apply(
    root: &Root,
    mut request: Request,
    options: Options,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<Option<(Target, Rendered)>, IoFailure> {
    let known = &mut request.host_facts;
    // Being unable to tell must not pass for not having joined.
    known.joined = Some(known.joined.map_or_else(|| host::is_joined(root), Ok)?);
    let chosen = request.container_runtime.as_ref().map(|runtime| runtime.value);
    known.container_runtime =
        known.container_runtime.or(chosen).or_else(|| Runtime::behind(&request.cri_socket.as_ref()?.value));
    request.host_facts = host::gather(root, request.host_facts);
    *outcome = Outcome::of_node(root, request.host_facts.joined == Some(true), Some(&request));

    let mut lock = disk::lock(root, record::FOLDER)?;
    let (had_folder, so_far) = (lock.is_some(), report.clone());
    loop {
        let Some(mut worker) = Worker::resolve(&request, report) else { return Ok(None) };
        let (rendered, plan) = converge::plan(root, &mut worker, had_folder, report)?;
        outcome.health_url = worker.effective().health_url();
        if report.refuses() {
            return Ok(Some((worker.target, rendered)));
        }
        // A refused request leaves not even the lock's folder, so the first run plans again once it holds that.
        if lock.is_none() && !options.dry_run && plan.changes_anything() {
            disk::make_folder(root, record::FOLDER, Mode(0o700))?;
            lock = disk::lock(root, record::FOLDER)?;
            report.clone_from(&so_far);
            continue;
        }
        let restarts = plan.restarts(root);
        if lock.is_some() && !options.dry_run {
            plan.carry_out(root, &restarts)?;
        }
        outcome.add(&plan, &restarts, options.diff.then_some(&report.secrets));
        outcome.refresh_command = refresh_command(&plan, &worker, report);
        return Ok(Some((worker.target, rendered)));
    }
}

/// It stays in the response until kubeadm has written the config again.
fn refresh_command(plan: &plan::Plan, worker: &Worker, report: &mut Report) -> Option<Vec<String>> {
    let [before, after] = plan.owned.each_ref().map(|owned| &owned.unrestored);
    let earlier: Vec<String> =
        after.iter().filter(|path| before.contains(path)).map(|path| path.join(".")).collect();
    if !earlier.is_empty() {
        let message = format!(
            "Removed earlier, and perhaps not back at the cluster's value: {}.",
            listed(earlier, "and")
        );
        report.note(
            Code::ClusterValueUnknown,
            &Place::default(),
            message,
            "refresh_command or the next upgrade settles it.",
        );
    }
    let command =
        ["kubeadm", "upgrade", "node", "phase", "kubelet-config", "--patches", &worker.paths.patches];
    (!after.is_empty()).then(|| command.map(str::to_owned).into())
}

pub fn rollback(
    root: &Root,
    options: Options,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<(), IoFailure> {
    *outcome = Outcome::of_node(root, host::is_joined(root)?, None);
    let _lock = disk::lock(root, record::FOLDER)?;
    let (plan, restored) = rollback::plan(root, outcome.joined, report)?;
    outcome.health_url = restored.effective(Release::NEWEST).health_url();
    if let Some(plan) = plan.filter(|_| !report.refuses()) {
        let restarts = plan.restarts(root);
        if !options.dry_run {
            plan.carry_out(root, &restarts)?;
        }
        outcome.add(&plan, &restarts, options.diff.then_some(&report.secrets));
    }
    Ok(())
}

/// The node as it is, for a wrapper that has no request yet.
pub fn inspect(root: &Root) -> Result<Outcome, IoFailure> {
    let health_url =
        running::base(&KubeletFiles::on(root), Release::NEWEST)?.effective(Release::NEWEST).health_url();
    Ok(Outcome { health_url, ..Outcome::of_node(root, host::is_joined(root)?, None) })
}
