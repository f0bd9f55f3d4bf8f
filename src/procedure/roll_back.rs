//! After a failure: the way back to what the kubelet was last healthy with.

use super::{Expected, Failure, Phase, Plan, Planner, Round, Step};
use crate::files::FileError;
use crate::finding::{Code, Place, Report, Severity};
use crate::plan::rollback::Fallback;
use crate::plan::{FileChanges, FilePlan, RunningKubelet, undo};
use crate::record::{FailedChange, Undo};
use crate::settings::Settings;
use crate::validate::drain::DrainOutlook;

/// A rollback is the node's last hope, so one whose own step has bad luck is tried again.
const ATTEMPTS: usize = 3;

impl Planner<'_> {
    /// Tries the fallbacks in their order, one in each round, until the kubelet survives one.
    pub(super) fn roll_back(&self, report: &mut Report) -> Result<Plan, Failure> {
        self.require_readable()?;
        let nothing = Plan::new(Phase::ChooseRollBack, Vec::new());
        let Some(undo) = self.observed.unproven_change()? else {
            return Ok(nothing);
        };
        // A run that could not write its files leaves the node as it found it.
        let has_written = self.history.has_done(|step| step.file_changes().is_some())
            || self.observed.record()?.is_some_and(|record| record.unfinished);
        if !has_written {
            return Ok(nothing);
        }
        let are_files_fatal = self.history.rounds.last().is_some_and(Round::blames_files);
        let fallbacks = Fallback::of(undo);
        let mut ways: Vec<(Fallback, &Undo)> = fallbacks.iter().map(|fallback| (*fallback, undo)).collect();
        let this_run = self.change_of_this_run();
        if let Some(this_run) = &this_run {
            ways.extend([(Fallback::FoundFiles, this_run), (Fallback::FoundRequest, this_run)]);
        }
        for (fallback, undo) in ways {
            if self.is_used_up(fallback) {
                continue;
            }
            let mut judged = report.for_second_look();
            let Some(planned) = fallback.plan(undo, self.observed, &self.task.policy, &mut judged)? else {
                continue;
            };
            judged.before_start(false);
            // The last way back to a healthy state is tried whatever the rules say of it.
            let is_last = fallbacks.last() == Some(&fallback);
            if judged.refuses() && !is_last || self.would_cost_pods(fallback, &planned, report) {
                continue;
            }
            if planned.files.changes.is_empty() && are_files_fatal {
                continue;
            }
            for finding in judged.finish().into_iter().filter(|finding| finding.severity == Severity::Warning)
            {
                if finding.code.is_about_existence() || finding.code == Code::LockedGate {
                    report.add(finding);
                }
            }
            let failed = self.failed_change(fallback, report)?;
            return Ok(self.restore(fallback, planned, failed));
        }
        if are_files_fatal && !self.history.is_rolled_back() {
            self.name_edits(report)?;
        }
        Ok(nothing)
    }

    /// What was healthy once may no longer work, and after a lost record it may never have.
    fn change_of_this_run(&self) -> Option<Undo> {
        let writes: Vec<&FileChanges> =
            self.history.steps().filter_map(|(step, _)| step.file_changes()).collect();
        // If the run has changed nothing, what it found is what has just failed.
        if writes.first()?.changes.is_empty() && self.history.round(Phase::Fetch).is_none() {
            return None;
        }
        undo::since_start_of_run(&writes)
    }

    fn is_used_up(&self, fallback: Fallback) -> bool {
        let tries: Vec<&Round> = self
            .history
            .rounds
            .iter()
            .filter(|round| round.plan.phase == Phase::RollBack(fallback))
            .collect();
        tries.len() >= ATTEMPTS || tries.iter().any(|round| round.blames_files())
    }

    /// Once the kubelet has died of a change, its pods are best off with the settings that they were started with.
    fn would_cost_pods(&self, fallback: Fallback, planned: &FilePlan, report: &Report) -> bool {
        let was_healthy = !matches!(fallback, Fallback::FoundFiles | Fallback::FoundRequest);
        let has_died = self.history.rounds.iter().any(Round::blames_files);
        if was_healthy && has_died || self.is_drained() || !self.may_restart() {
            return false;
        }
        let mut judged = report.for_second_look();
        for reason in &planned.comparison.drain {
            judged.add(reason.finding(&Settings::default(), DrainOutlook::NotPermitted));
        }
        judged.refuses()
    }

    fn restore(&self, fallback: Fallback, planned: FilePlan, failed: Option<FailedChange>) -> Plan {
        let expected = Some(Expected::of(&planned));
        let mut steps = self.restart_and_prove(
            &planned,
            self.runtime_steps_of_rollback(&planned.comparison.restarts),
            failed,
        );
        steps.insert(0, Step::RestoreFiles(planned.files.into()));
        Plan { expected, ..Plan::new(Phase::RollBack(fallback), steps) }
    }

    /// `None` unless a service did not survive the change.
    fn failed_change(&self, fallback: Fallback, report: &Report) -> Result<Option<FailedChange>, FileError> {
        let Some(round) = self.history.first_failure().filter(|round| round.blames_files()) else {
            return Ok(None);
        };
        let digest = match fallback {
            // What an earlier run fetched may no longer be the cluster's config.
            Fallback::RequestAndConfig if self.history.round(Phase::Fetch).is_none() => None,
            Fallback::RequestAndConfig => self.digest_of_next_fetch(report)?,
            _ => round.plan.expected.as_ref().and_then(|expected| expected.outcome_digest.clone()),
        };
        let reason = round.failure.as_ref().map(|failure| failure.finding().message);
        Ok(digest.zip(reason).map(|(digest, reason)| FailedChange { digest, reason }))
    }

    /// With nothing of kubejoin's to undo, someone's edit is the likely cause.
    fn name_edits(&self, report: &mut Report) -> Result<(), Failure> {
        let running = RunningKubelet::of(&self.known(), &self.task.policy)?;
        let Some(last) = running.last_start else { return Ok(()) };
        let names =
            super::drift::differing_settings(&last.settings, &running.on_disk, self.known().release());
        if !names.is_empty() {
            let message =
                format!("Since the kubelet was last healthy, these settings have changed: {names}.");
            report.note(
                Code::Advice,
                &Place::default(),
                message,
                "If that was a hand edit, undo it and run again.",
            );
        }
        Ok(())
    }
}
