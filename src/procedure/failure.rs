//! Why a step failed, and what the user is told of that and of what followed.

use super::phase::OnFailure;
use super::{History, Phase, Round, Step};
use crate::cluster::Obstacle;
use crate::files::FileError;
use crate::finding::{Code, Finding, Place, Report, Severity};
use crate::plan::rollback::Fallback;

const SEE_LOG: &str = "`journalctl -u kubelet` has the whole log.";
const RUN_AGAIN: &str = "Fix the cause and run again.";

pub enum Failure {
    File(FileError),
    /// The cause, as one or more sentences.
    Step(Code, String),
    Cluster(Obstacle),
    /// The container runtime does not answer, or starts no sandbox.
    Runtime(Box<Finding>),
    /// A join that has failed, and whose cause and remedy are known.
    Join(Obstacle),
}

impl Failure {
    pub fn finding(&self) -> Finding {
        match self {
            Self::File(error) => error.finding(),
            Self::Cluster(obstacle) | Self::Join(obstacle) => {
                obstacle.finding(Severity::Error).never_allow().clone()
            }
            Self::Runtime(finding) => finding.clone().never_allow().clone(),
            Self::Step(code, cause) => {
                Finding::new(Severity::Error, *code, &Place::default(), cause.clone(), RUN_AGAIN.to_owned())
            }
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl History {
    /// Adds a finding for each failure and what the other steps had to say.
    pub fn report(&self, report: &mut Report) {
        for round in &self.rounds {
            for finding in &round.findings {
                report.add(finding.clone());
            }
            let (Some(failure), Some(meaning)) = (&round.failure, round.on_failure()) else { continue };
            let mut finding = failure.finding();
            match (round.plan.phase, meaning) {
                // The first of these has its own note, and the others are told with the failure that led to them.
                (Phase::TestJoin, OnFailure::GoOn)
                | (Phase::RollBack(_), OnFailure::RollBack)
                | (Phase::UndoBeforeJoin, _) => continue,
                (_, OnFailure::GoOn) => {
                    finding.severity = Severity::Warning;
                    finding.help = format!("Restarts are switched off, so it is left as it is. {SEE_LOG}");
                }
                (_, OnFailure::CleanUp) if matches!(failure, Failure::Join(_)) => {
                    finding.help = format!("{} {}", finding.help, self.after_clean_up());
                }
                (_, OnFailure::CleanUp) => {
                    finding.code = Code::JoinFailed;
                    finding.help = self.after_clean_up().to_owned();
                }
                (_, OnFailure::UndoBeforeJoin) => {
                    finding.help = format!("{} {}", finding.help, self.after_undo())
                }
                (_, OnFailure::RollBack) => self.add_rollback(round, &mut finding),
                (_, OnFailure::Stop) => {}
            }
            report.add(finding);
        }
    }

    fn after_clean_up(&self) -> &'static str {
        match self.round(Phase::CleanUp) {
            Some(round) if round.failure.is_none() => {
                "Correct the cause and run again. What the join left has been cleaned up."
            }
            _ => "Correct the cause and run again, which first cleans up what the join left.",
        }
    }

    fn after_undo(&self) -> String {
        match self.round(Phase::UndoBeforeJoin).and_then(|round| round.failure.as_ref()) {
            None => "The machine has not joined, and its files are as they were.".to_owned(),
            Some(failure) if self.is_rolled_back() => {
                format!(
                    "The files were rolled back, but that did not repair the node. {}",
                    failure.finding().message
                )
            }
            Some(failure) => format!("Rolling back failed too. {}", failure.finding().message),
        }
    }

    fn add_rollback(&self, failed: &Round, finding: &mut Finding) {
        let last = self.rounds.iter().rfind(|round| matches!(round.plan.phase, Phase::RollBack(_)));
        let result = match last {
            None if !failed.blames_files() => return,
            None => "kubejoin has no change of its own that it could undo, so there is nothing to roll back."
                .to_owned(),
            Some(round) => rollback_result(round),
        };
        finding.help = match failed.failure {
            Some(Failure::Runtime(_)) => format!("{} {result}", finding.help),
            _ if failed.blames_files() => format!("{result} {SEE_LOG}"),
            _ => result,
        };
    }
}

fn rollback_result(round: &Round) -> String {
    let what = match round.plan.phase {
        Phase::RollBack(Fallback::RequestAndConfig) => {
            "The change and the cluster's kubelet config were rolled back"
        }
        _ => "The change was rolled back",
    };
    let has_waited = round.steps().any(|(step, _)| matches!(step, Step::AwaitHealth(_)));
    match &round.failure {
        Some(failure) if round.blames_files() => {
            format!("{what}, but that did not repair the node. {}", failure.finding().message)
        }
        Some(failure) if round.on_failure() == Some(OnFailure::RollBack) => {
            format!("Rolling back failed too. {}", failure.finding().message)
        }
        _ if has_waited => {
            format!("{what}, and the kubelet is healthy again. Correct the request, or the node.")
        }
        _ => format!("{what} before the kubelet saw it. {RUN_AGAIN}"),
    }
}
