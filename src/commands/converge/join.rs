//! A node that has not joined, or whose join was cut short.

use super::{Converger, Look};
use crate::execute::Failure;
use crate::files::Seen;
use crate::finding::{Code, Place};
use crate::node::Membership;
use crate::plan::converge::Planner;
use crate::plan::{FilePlan, Plan, Step};
use crate::system::Host;

impl Converger<'_> {
    /// Gives the node as the rest of the run is to see it. The credentials of a failed join stay until
    /// the next one is sure to follow, so a refused request leaves them alone.
    pub(super) fn settle_join(&mut self, look: Look, host: &dyn Host) -> Result<Look, Failure> {
        let can_go_on = !self.report.refuses() && !matches!(look.observed.record, Seen::Present(Err(_)));
        let Some(test) = self.planner(&look.observed, &look.service).test_join().filter(|_| can_go_on) else {
            return Ok(look);
        };
        let tested = self.executor.run(&test);
        let look =
            if self.options.dry_run || test.steps.is_empty() { look } else { self.look_with_cluster(host)? };
        let cause = match tested {
            Err(Failure::Step(Code::KubeletUnhealthy, cause)) => cause,
            Err(other) => return Err(other),
            Ok(()) if look.observed.join.credentials.is_none() => {
                "The kubelet never got its certificate.".to_owned()
            }
            // A dry run has not waited, and goes by what it sees.
            Ok(()) if self.options.dry_run && !look.service.is_up && !look.service.unit.is_stopped() => {
                "The kubelet is not healthy.".to_owned()
            }
            Ok(()) if self.options.dry_run && !look.service.is_up => return Ok(look),
            Ok(()) => {
                self.executor.run(&Plan { steps: vec![Step::KeepJoin] })?;
                self.set_membership(Membership::Worker);
                return Ok(look);
            }
        };
        let message = format!("An earlier join was interrupted, and did not succeed. {cause}");
        self.report.note(
            Code::InterruptedJoin,
            &Place::default(),
            message,
            "The node has to join again, so the request needs a token.",
        );
        self.outcome.joined = false;
        Ok(Look { observed: self.observe_with_cluster(true), ..look })
    }

    pub(super) fn join(
        &mut self,
        planner: &Planner<'_>,
        planned: FilePlan,
        command: Vec<String>,
        host: &dyn Host,
    ) -> Result<(), Failure> {
        *self.outcome = self.outcome.with_files(&planned, self.options.diff.then_some(&self.report.secrets));
        let plan = planner.join(planned, command);
        self.outcome.set_due(&plan.restarts(self.options.dry_run));
        let result = self.executor.run(&plan);
        if !planner.policy.join || self.options.dry_run {
            result?;
            return self.executor.run(&if planner.policy.join {
                planner.after_join(true)
            } else {
                Plan::default()
            });
        }
        let has_begun = self.executor.steps.last().is_some_and(|step| step.name == "join");
        let cause = match result.and_then(|()| self.confirm_join(host)) {
            Err(Failure::Step(_, cause)) if has_begun => cause,
            other => return other,
        };
        let look = self.look(host)?;
        let cleaned = self.executor.run(&self.planner(&look.observed, &look.service).clean_up());
        let help = match &cleaned {
            Ok(()) => "Correct the cause and run again. What the join left has been cleaned up.",
            Err(_) => "Correct the cause and run again, which first cleans up what the join left.",
        };
        self.report.error(Code::JoinFailed, &Place::default(), cause, help);
        cleaned.map(|()| self.set_membership(Membership::Bare))
    }

    /// Only the join brings the cluster's config, and with it the real health endpoint.
    fn confirm_join(&mut self, host: &dyn Host) -> Result<(), Failure> {
        let Look { observed, service } = self.look(host)?;
        let has_kubelet = observed.join.credentials.is_some();
        self.executor.run(&self.planner(&observed, &service).after_join(has_kubelet))?;
        if has_kubelet {
            self.set_membership(Membership::Worker);
            (self.outcome.health_url, self.run.in_sync) = (observed.health_url(), true);
        }
        Ok(())
    }

    fn set_membership(&mut self, membership: Membership) {
        if !self.options.dry_run {
            let outcome = &mut *self.outcome;
            (outcome.membership, outcome.joined, outcome.join_unfinished) =
                (membership, membership == Membership::Worker, false);
            outcome.join_leftovers.retain(|_| membership == Membership::Bare);
        }
    }
}
