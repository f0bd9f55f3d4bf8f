//! `converge`: `apply`, and then all that it leaves to its caller.
//!
//! A join, a failure and a rollback each change what the node is, so it is observed and planned for again
//! after them. The lock is held throughout.

mod change;
mod cluster;
mod join;
mod upgrade;

use super::outcome::Run;
use super::{Options, Outcome, Response, apply};
use crate::execute::{Executor, Failure, Progress};
use crate::finding::{Code, Place, Report};
use crate::node::{KUBELET, hardware};
use crate::observe::{KubeletService, Observed};
use crate::plan::Policy;
use crate::plan::converge::Planner;
use crate::render::Rendered;
use crate::request::{Layers, Request};
use crate::resolve::Target;
use crate::system::{Connection, Host, System};
use crate::validate::{self, missing_request};

#[derive(Clone, Default)]
pub struct Converge {
    pub policy: Policy,
    /// An administrator's, to use in place of the node's own credentials.
    pub kubeconfig: Option<std::path::PathBuf>,
    /// Stop before a join, so that the caller creates a token only for a request that is accepted.
    pub token_follows: bool,
    /// The caller goes on to make the changes that need an administrator.
    pub admin_follows: bool,
    /// The role's variables, given only where it has no request among them.
    pub variables: Option<Vec<String>>,
}

pub fn converge(
    layers: Option<Layers>,
    options: Options<'_>,
    asked: &Converge,
    progress: &mut dyn Progress,
    report: Report,
) -> Response {
    Response::of_node(report, |outcome, report| {
        outcome.run = Some(Run::default());
        let system = options.open_or_missing()?;
        layers
            .map_or(Ok(None), |layers| on_system(&system, layers, options, asked, progress, outcome, report))
    })
}

pub(super) fn on_system(
    system: &System,
    layers: Layers,
    options: Options<'_>,
    asked: &Converge,
    progress: &mut dyn Progress,
    outcome: &mut Outcome,
    report: &mut Report,
) -> Result<Option<(Target, Rendered)>, Failure> {
    let mut request = Request::for_node(layers, report);
    request.discovery.token_follows = asked.token_follows;
    // What is started, restarted or deleted rests on what the node is, not on what a request says of it.
    request.host_facts.joined = request.host_facts.joined.filter(|_| system.host.is_none());
    missing_request::near_miss(asked.variables.as_deref().unwrap_or_default(), report);
    let admin = options.read_kubeconfig(asked.kubeconfig.as_deref())?;
    let executor = Executor::lock(system, options.dry_run, progress)?;
    let run = Run { request_digest: request.digest.clone(), ..Run::default() };
    let mut converger = Converger {
        system,
        admin: admin.as_ref(),
        request: &request,
        options,
        asked,
        executor,
        run,
        outcome,
        report,
    };
    let made = converger.converge();
    let Converger { executor, run, outcome, .. } = converger;
    let would_join = run.needs_token && options.dry_run;
    outcome.set_run(Run { steps: executor.steps, ..run });
    outcome.changed |= would_join;
    made
}

struct Converger<'a> {
    system: &'a System,
    admin: Option<&'a Connection>,
    request: &'a Request,
    options: Options<'a>,
    asked: &'a Converge,
    executor: Executor<'a>,
    run: Run,
    outcome: &'a mut Outcome,
    report: &'a mut Report,
}

/// One look at a running node.
struct Look {
    observed: Observed,
    service: KubeletService,
}

impl<'a> Converger<'a> {
    fn converge(&mut self) -> Result<Option<(Target, Rendered)>, Failure> {
        let observed = self.observe_with_cluster(false);
        *self.outcome = Outcome::of_node(&observed, self.request);
        self.run.applied_request_digest =
            observed.record()?.and_then(|record| record.owned.request_digest.clone());
        let (observed, service) = match self.service(&observed)?.zip(self.system.host.as_deref()) {
            Some((service, host)) => {
                let look = self.settle_join(Look { observed, service }, host)?;
                (self.await_cluster(look.observed)?, Some(look.service))
            }
            None => (observed, None),
        };
        let planner = service.as_ref().map(|service| self.planner(&observed, service));
        let needs_join = observed.facts.joined == Some(false) && self.asked.policy.join;
        if let Some(service) = service.as_ref().filter(|_| needs_join) {
            validate::programs::for_join(&observed, service, self.options.dry_run, self.report);
        }
        let is_steady = planner.as_ref().map(Planner::is_steady);
        let may_restart = planner.as_ref().map_or(self.asked.policy.restart, Planner::may_restart);
        self.report.waivers.drains = self.asked.policy.drain.is_some() && planner.is_some() && may_restart;
        let Some((worker, mut rendered, planned)) =
            apply::planned(self.request, &observed, is_steady, self.report)?
        else {
            return Ok(None);
        };
        self.judge_cluster(&worker, &observed);
        let is_due = planned.files.restarts.iter().any(|restart| restart.service == KUBELET)
            || planner.as_ref().is_some_and(|planner| planner.is_down() || planner.follows_upgrade());
        if hardware::is_running(&observed.files)?
            && (needs_join || worker.is_joined() && may_restart && is_due)
        {
            self.report.before_start(needs_join);
        }
        if self.asked.variables.is_some() {
            missing_request::removed_settings(&worker, &observed, self.report);
        }
        match (planner.zip(self.system.host.as_deref()), rendered.command.clone()) {
            _ if self.report.refuses() => {}
            (live, Some(command)) if self.asked.token_follows => {
                (self.run.needs_token, rendered) = (true, Rendered::default());
                if let Some((planner, host)) = live.filter(|_| self.options.dry_run) {
                    self.join(&planner, planned, command, host)?;
                }
            }
            (None, _) => apply::write(planned, &mut self.executor, self.options, self.outcome, self.report)?,
            (Some((planner, host)), Some(command)) => {
                self.join(&planner, planned, command, host)?;
                let has_node_work = worker.configure_node.is_some()
                    || observed.asked_cluster().is_some_and(|cluster| cluster.known_node().is_some());
                if self.run.in_sync && has_node_work {
                    self.keep_node(&worker, &self.observe_with_cluster(false))?;
                }
            }
            (Some((planner, host)), None) => {
                self.upgrade(&planner, &worker, planned, host)?;
                if !self.report.refuses() {
                    self.keep_node(&worker, &observed)?;
                }
            }
        }
        Ok(Some((worker.target, rendered)))
    }

    /// `None` where only files are written: under `--root`, or with no systemd and nothing to ask of it.
    fn service(&mut self, observed: &Observed) -> Result<Option<KubeletService>, Failure> {
        let Policy { join, restart, .. } = self.asked.policy;
        let is_needed = if observed.facts.joined == Some(true) { restart } else { join };
        match self.system.host.as_deref().map(|host| KubeletService::read(host, observed)).transpose() {
            Err(error) if !is_needed => {
                self.report.note(
                    Code::NotChecked,
                    &Place::default(),
                    error.to_string(),
                    "Only the files are written.",
                );
                Ok(None)
            }
            service => Ok(service?),
        }
    }

    fn look(&self, host: &dyn Host) -> Result<Look, Failure> {
        let observed = Observed::read(self.system, self.request);
        Ok(Look { service: KubeletService::read(host, &observed)?, observed })
    }

    fn planner<'b>(&self, observed: &'b Observed, service: &'b KubeletService) -> Planner<'b>
    where
        'a: 'b,
    {
        Planner { observed, service, request: self.request, policy: self.asked.policy }
    }
}
