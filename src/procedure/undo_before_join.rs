//! Before the join: the way back from files that the container runtime does not work with.

use super::{Phase, Plan, Planner, Step};

impl Planner<'_> {
    /// The record keeps no earlier files of a node that has not joined, so this run's own write is reversed.
    pub(super) fn undo_before_join(&self) -> Plan {
        let mut steps = Vec::new();
        if let Some(round) = self.history.first_failure()
            && let Some(written) = round.plan.steps.iter().find_map(Step::file_changes)
        {
            let mut restarts = Vec::new();
            for (step, _) in round.steps() {
                if let Step::Restart(restart) = step {
                    restarts.push(restart.clone());
                }
            }
            steps.push(Step::RestoreFiles(written.reversed().into()));
            steps.extend(restarts.iter().cloned().map(Step::Restart));
            steps.extend(self.runtime_steps_of_rollback(&restarts));
            if written.found.is_none() {
                steps.push(Step::RemoveRecord);
            }
        }
        Plan::new(Phase::UndoBeforeJoin, steps)
    }
}
