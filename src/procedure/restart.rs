//! The tail that a change, an upgrade, a refresh and a rollback share: restart, prove, record.

use super::{HealthWait, Planner, Proof, Step};
use crate::plan::FilePlan;
use crate::record::FailedChange;

impl Planner<'_> {
    /// `failed` is remembered only if the kubelet turns out healthy, since otherwise the cause lies elsewhere.
    pub(super) fn restart_and_prove(&self, planned: &FilePlan, failed: Option<FailedChange>) -> Vec<Step> {
        let comparison = &planned.comparison;
        let service = self.observed.service();
        let is_due = !comparison.restarts.is_empty();
        let restarts = is_due && self.may_restart();
        let mut steps = Vec::new();

        // kubejoin judged the unit's files, so systemd must have those loaded.
        if restarts && service.is_some_and(|service| service.unit.needs_reload) {
            steps.push(Step::ReloadUnits);
        }
        for restart in &comparison.restarts {
            steps.push(Step::Restart(restart.clone()).skipped_unless(self.may_restart()));
        }

        if restarts || !comparison.running.is_steady {
            if self.may_restart() {
                steps.push(Step::AwaitHealth(self.health_wait(planned.health_url.clone())));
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

    pub(super) fn health_wait(&self, url: Option<String>) -> HealthWait {
        HealthWait {
            url,
            time_limit: self.task.policy.health_timeout,
            period: self.task.policy.health_period,
        }
    }
}
