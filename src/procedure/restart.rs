//! The tail that a change, an upgrade, a refresh and a rollback share: restart, prove, record.

use std::time::Duration;

use super::{HealthWait, NodeWait, Planner, Proof, Step};
use crate::cluster::Readiness;
use crate::node::KUBELET;
use crate::plan::{Comparison, FilePlan};
use crate::record::{FailedChange, Restart};

/// The kubelet looks at its thresholds every 10 seconds, and reports its status as often.
const TIME_TO_REPORT_PRESSURE: Duration = Duration::from_secs(25);
/// After a rollback of the runtime alone, the kubelet is the same process that was healthy before.
const PERIOD_IF_LEFT_ALONE: Duration = Duration::from_secs(2);

impl Planner<'_> {
    /// `failed` is remembered only if the kubelet turns out healthy, since otherwise the cause lies elsewhere.
    pub(super) fn restart_and_prove(
        &self,
        planned: &FilePlan,
        runtime_proof: Vec<Step>,
        failed: Option<FailedChange>,
    ) -> Vec<Step> {
        let comparison = &planned.comparison;
        let service = self.observed.service();
        let is_due = !comparison.restarts.is_empty();
        let restarts = is_due && self.may_restart();
        let mut steps = Vec::new();

        // kubejoin judged the unit's files, so systemd must have those loaded.
        if restarts && service.is_some_and(|service| service.unit.needs_reload) {
            steps.push(Step::ReloadUnits);
        }
        let step = |restart: &Restart| Step::Restart(restart.clone()).skipped_unless(self.may_restart());
        steps.extend(comparison.restarts.iter().filter(|restart| restart.service != KUBELET).map(step));
        // A kubelet that starts without its runtime dies.
        steps.extend(runtime_proof);
        steps.extend(comparison.restarts.iter().filter(|restart| restart.service == KUBELET).map(step));

        let node = self.node_as_before(comparison);
        if restarts || !comparison.running.is_steady || node.is_some() && self.is_unheard_since_change() {
            if self.may_restart() {
                let mut wait = HealthWait { node, ..self.health_wait(planned.health_url.clone()) };
                let is_left_alone = comparison.running.is_steady && !steps.iter().any(Step::restarts_kubelet);
                if is_left_alone && self.history.first_failure().is_some() {
                    wait.period = wait.period.min(PERIOD_IF_LEFT_ALONE);
                }
                steps.push(Step::AwaitHealth(wait));
            } else {
                // The kubelet keeps its old settings, perhaps with another health port than the files have.
                steps.push(Step::CheckHealth(self.health_wait(comparison.transition().before.health_url())));
            }
        }

        if restarts || !is_due {
            steps.push(Step::RecordHealth(Proof { settings: comparison.next.clone(), failed }.into()));
        }
        steps
    }

    /// What the Node has to be again, or the change is rolled back. `None` if nothing can be asked of it.
    fn node_as_before(&self, comparison: &Comparison) -> Option<NodeWait> {
        // By the time of a rollback, the Node shows what the failed change has made of it.
        if let Some(failed) = self.history.first_failure() {
            let Step::AwaitHealth(wait) = failed.failed_step()? else { return None };
            return wait.node.clone();
        }
        let before = self.observed.node_health()?;
        let mut wait = self.node_wait(before.readiness)?;
        if before.readiness == Readiness::Unheard {
            wait.readiness = Readiness::NotReady;
            return if self.is_unheard_since_change() { Some(wait) } else { None };
        }
        wait.earlier_pressures = Some(before.pressures);
        if comparison.transition().changes_eviction() {
            wait.watch = TIME_TO_REPORT_PRESSURE;
        }
        Some(wait)
    }

    /// Whether an earlier run was cut short before it could see that its change had cut the kubelet off.
    fn is_unheard_since_change(&self) -> bool {
        self.may_restart()
            && self.observed.is_cut_off()
            && matches!(self.observed.unproven_change(), Ok(Some(_)))
    }

    pub(super) fn node_wait(&self, readiness: Readiness) -> Option<NodeWait> {
        Some(NodeWait {
            access: self.observed.asked_cluster()?.access.clone(),
            time_limit: self.task.policy.health_timeout,
            readiness,
            earlier_pressures: None,
            watch: Duration::ZERO,
        })
    }

    pub(super) fn health_wait(&self, url: Option<String>) -> HealthWait {
        HealthWait {
            url,
            time_limit: self.task.policy.health_timeout,
            period: self.task.policy.health_period,
            node: None,
        }
    }
}
