//! What a run has done so far.

use serde::Serialize;

use super::phase::OnFailure;
use super::{Expected, Failure, Phase, Plan, Step, Summary};
use crate::finding::{Code, Finding};
use crate::record::Restart;

#[derive(Default)]
pub struct History {
    pub rounds: Vec<Round>,
}

/// One plan, and how far it got.
pub struct Round {
    pub plan: Plan,
    /// One for each step that was reached.
    pub statuses: Vec<Status>,
    pub failure: Option<Failure>,
    /// What its steps have to say, although they succeeded.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    /// In a dry run.
    Would,
    Skipped,
    Failed,
    /// Done, and then rolled back.
    Undone,
}

impl Round {
    pub fn new(plan: Plan) -> Self {
        Self { plan, statuses: Vec::new(), failure: None, findings: Vec::new() }
    }

    /// A phase that could not be planned.
    pub fn unplanned(phase: Phase, failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::new(Plan::new(phase, Vec::new())) }
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, Status)> {
        self.plan.steps.iter().zip(self.statuses.iter().copied())
    }

    pub fn failed_step(&self) -> Option<&Step> {
        self.steps().find(|(_, status)| *status == Status::Failed).map(|(step, _)| step)
    }

    pub(super) fn on_failure(&self) -> Option<OnFailure> {
        // A control plane that has gone away says nothing of a change.
        if let Some(Failure::Cluster(_)) = self.failure {
            return Some(OnFailure::Stop);
        }
        if self.failed_step().is_some_and(Step::is_on_runtime) {
            let written = self.steps().find_map(|(step, _)| step.file_changes());
            match (written, self.plan.phase) {
                (None, _) => return Some(OnFailure::Stop),
                (Some(files), Phase::Join | Phase::FilesOnly) if !files.changes.is_empty() => {
                    return Some(OnFailure::UndoBeforeJoin);
                }
                _ => {}
            }
        }
        let is_verdict = matches!(
            self.failure.as_ref()?,
            Failure::Step(Code::KubeletUnhealthy | Code::JoinFailed, _) | Failure::Join(_)
        );
        Some(self.plan.phase.on_failure(self.failed_step(), is_verdict))
    }

    /// Whether a service did not survive the files, rather than a step having bad luck.
    pub(super) fn blames_files(&self) -> bool {
        matches!(
            (self.failed_step(), &self.failure),
            (Some(Step::AwaitHealth(_)), Some(Failure::Step(Code::KubeletUnhealthy, _)))
                | (Some(Step::Restart(_)), Some(Failure::Step(..)))
                | (_, Some(Failure::Runtime(_)))
        )
    }

    /// Whether a step has run that may have changed the node, or let time pass.
    pub fn has_acted(&self) -> bool {
        self.steps().any(|(step, status)| {
            [Status::Done, Status::Failed].contains(&status) && step.description().is_some()
        })
    }

    /// Whether the next phase needs a new look at the node.
    pub fn outdates_observation(&self) -> bool {
        self.has_acted() || self.failure.is_some() || self.plan.phase == Phase::JoinAgain
    }
}

impl From<Round> for History {
    fn from(round: Round) -> Self {
        Self { rounds: vec![round] }
    }
}

impl History {
    pub fn steps(&self) -> impl Iterator<Item = (&Step, Status)> {
        self.rounds.iter().flat_map(Round::steps)
    }

    /// Whether such a step is done, or in a dry run would be.
    pub fn has_done(&self, is_it: impl Fn(&Step) -> bool) -> bool {
        self.steps().any(|(step, status)| [Status::Done, Status::Would].contains(&status) && is_it(step))
    }

    pub fn has_acted(&self) -> bool {
        self.rounds.iter().any(Round::has_acted)
    }

    pub fn round(&self, phase: Phase) -> Option<&Round> {
        self.rounds.iter().rfind(|round| round.plan.phase == phase)
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.rounds.iter().find_map(|round| round.plan.summary.as_ref())
    }

    pub fn into_summary(self) -> Option<Summary> {
        self.rounds.into_iter().find_map(|round| round.plan.summary)
    }

    /// What holds for the files that were last written.
    pub fn expected(&self) -> Option<&Expected> {
        self.last_write()?.plan.expected.as_ref()
    }

    /// The round in which the run went wrong.
    pub fn first_failure(&self) -> Option<&Round> {
        self.rounds.iter().find(|round| round.on_failure().is_some_and(|meaning| meaning != OnFailure::GoOn))
    }

    pub fn is_rolled_back(&self) -> bool {
        self.has_done(|step| matches!(step, Step::RestoreFiles(_)))
    }

    /// Whether the node's credentials are those of a failed join, which has yet to be made again.
    pub fn joins_again(&self) -> bool {
        self.round(Phase::JoinAgain).is_some() && self.round(Phase::Join).is_none()
    }

    /// The restarts that the last files still need. One that was not followed by health counts as not done.
    pub fn restarts_due(&self) -> Vec<&Restart> {
        let Some(round) = self.last_write() else { return Vec::new() };
        let is_unproven = round.on_failure() == Some(OnFailure::RollBack);
        let mut due = Vec::new();
        for (index, step) in round.plan.steps.iter().enumerate() {
            if let Step::Restart(restart) = step.unskipped()
                && (is_unproven || round.statuses.get(index) != Some(&Status::Done))
            {
                due.push(restart);
            }
        }
        due
    }

    fn last_write(&self) -> Option<&Round> {
        let has_written =
            |(step, status): (&Step, Status)| step.file_changes().is_some() && status != Status::Failed;
        self.rounds.iter().rfind(|round| round.steps().any(has_written))
    }
}
