//! A node that has joined.

use super::{Converger, Look};
use crate::execute::{Failure, Status};
use crate::finding::{Code, Place, Report, Severity};
use crate::node::KUBELET;
use crate::plan::converge::Planner;
use crate::plan::{self, FilePlan, Plan, Step};
use crate::record::FailedChange;
use crate::system::Host;
use crate::validate;

const SEE_LOG: &str = "`journalctl -u kubelet` has the whole log.";

impl Converger<'_> {
    pub(super) fn change(
        &mut self,
        planner: &Planner<'_>,
        planned: FilePlan,
        host: &dyn Host,
    ) -> Result<(), Failure> {
        let written = self.outcome.with_files(&planned, self.options.diff.then_some(&self.report.secrets));
        let (digest, is_dry_run) = (planned.outcome_digest.clone(), self.options.dry_run);
        // A run without restarts may have left one due that removes state.
        let needs_drain = self.report.find(Code::NeedsDrain).is_some()
            || planner.follows_upgrade()
            || planned.files.restarts.iter().any(|restart| !restart.remove_while_stopped.is_empty());
        let plan = planner.change(planned, self.report)?;
        let will_restart = plan.steps.iter().any(|step| matches!(step, Step::Restart(_)));
        let drain = (needs_drain && will_restart).then(|| self.drain_step(planner.observed, host)).flatten();
        if self.report.refuses() {
            return Ok(());
        }
        self.executor.run(&Plan { steps: drain.into_iter().collect() })?;
        *self.outcome = written;
        let result = self.executor.run(&plan);
        self.outcome.set_due(&plan.restarts(is_dry_run || result.is_err()));
        let has = |name: &str, status| {
            self.executor.steps.iter().any(|step| step.name == name && step.status == status)
        };
        let is_restarted = has("restart-kubelet", Status::Done) || has("restart-kubelet", Status::Would);
        self.outcome.join_file_spent &= !has("remove-join-file", Status::Done);
        self.outcome.refresh_command.take_if(|_| has("refresh-config", Status::Done));
        validate::programs::running_kubelet(planner.observed, planner.service, is_restarted, self.report);
        match result {
            Ok(()) => {
                let is_pending =
                    self.executor.steps.iter().any(|step| step.is_change && step.status == Status::Would);
                let is_healthy = planner.service.is_up || !is_dry_run;
                self.run.in_sync = is_healthy && !is_pending && self.outcome.restart_required.is_empty();
                if !is_healthy && !planner.may_restart() {
                    self.warn_unhealthy("The kubelet is not healthy.".to_owned());
                }
            }
            Err(Failure::Step(Code::KubeletUnhealthy, cause)) if !planner.may_restart() => {
                // It may have been restarted since the change, but has not been healthy with it.
                let is_unproven =
                    planner.observed.record()?.is_some_and(|record| record.since_healthy.is_some());
                if is_unproven && self.outcome.restart_required.is_empty() {
                    self.outcome.restart_required.push(KUBELET.to_owned());
                }
                self.warn_unhealthy(cause);
            }
            Err(Failure::Step(code, cause))
                if planner.may_restart()
                    && !has_failed(self, ["refresh-config", "enable-kubelet", "prepare-host"]) =>
            {
                let failed = FailedChange { digest, reason: self.report.secrets.hide(&cause) };
                let finding =
                    |help: &str| Failure::Step(code, cause.clone()).finding(&format!("{help} {SEE_LOG}"));
                let rolled_back = self.roll_back(failed, host);
                self.report.add(finding(rolled_back.as_deref().unwrap_or("Rolling back failed too.")));
                rolled_back?;
                if self.run.rolled_back && has_ended_well(self) {
                    self.executor
                        .run(&Plan { steps: self.uncordon_step(planner.observed).into_iter().collect() })?;
                }
            }
            Err(other) => return Err(other),
        }
        Ok(())
    }

    fn warn_unhealthy(&mut self, cause: String) {
        self.report.warn(
            Code::KubeletUnhealthy,
            &Place::default(),
            cause,
            format!("Restarts are switched off, so it is left as it is. {SEE_LOG}"),
        );
    }

    /// Says how it went.
    fn roll_back(&mut self, failed: FailedChange, host: &dyn Host) -> Result<String, Failure> {
        let (Look { observed, service }, mut judged) = (self.look(host)?, Report::default());
        let Some(planned) = plan::rollback_to_healthy(&observed, &mut judged)? else {
            return Ok(
                "Nothing has changed since it was last healthy, so there is nothing to roll back.".to_owned()
            );
        };
        if let Some(refusal) = judged.finish().into_iter().find(|finding| finding.severity == Severity::Error)
        {
            return Ok(format!("The change could not be rolled back. {}", refusal.message));
        }
        self.outcome.health_url.clone_from(&planned.health_url);
        let (plan, earlier) =
            (self.planner(&observed, &service).roll_back(planned, failed), self.executor.steps.len());
        let result = self.executor.run(&plan);
        self.run.rolled_back =
            self.executor.steps.get(earlier).is_some_and(|step| step.status == Status::Done);
        for step in
            self.executor.steps.iter_mut().filter(|step| self.run.rolled_back && step.name == "write-files")
        {
            step.status = Status::Undone;
        }
        self.outcome.set_due(&plan.restarts(result.is_err()));
        match result {
            Ok(()) => Ok("The change was rolled back, and the kubelet is healthy again. Correct the request, or the node.".to_owned()),
            Err(Failure::Step(_, cause)) => Ok(format!("The change was rolled back, but that did not repair the node. {cause}")),
            Err(other) => Err(other),
        }
    }
}

/// These leave the kubelet as it was, so there is nothing to repair.
fn has_failed(converger: &Converger<'_>, names: [&str; 3]) -> bool {
    converger.executor.steps.last().is_some_and(|step| names.contains(&step.name))
}

fn has_ended_well(converger: &Converger<'_>) -> bool {
    converger.executor.steps.last().is_some_and(|step| step.status == Status::Done)
}
