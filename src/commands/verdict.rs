//! The end of `converge`: what it says of the node.

use super::{Outcome, Run};
use crate::finding::{Code, Place, Report, Severity};
use crate::node::KUBELET;
use crate::procedure::drift::{self, Difference, Requested};
use crate::procedure::{History, Phase, Status, Step, Task};
use crate::resolve::KnownNode;
use crate::validate;

/// Whether the node is as requested, from what happened and from the last look.
pub(super) struct Verdict<'a> {
    pub task: &'a Task<'a>,
    pub admin_follows: bool,
    pub history: &'a History,
    pub known: &'a KnownNode<'a>,
}

impl Verdict<'_> {
    pub fn fill_in(&self, outcome: &mut Outcome, run: &mut Run, report: &mut Report) {
        let observed = self.known.observed;
        if self.history.joins_again() {
            outcome.joined = false;
        }
        let Some(summary) = self.history.summary() else { return };
        run.node_name = observed.node_name().or_else(|| summary.node_name.clone());
        run.needs_token = summary.needs_token;
        outcome.changed |= summary.needs_token && self.task.is_dry_run;
        let Some(service) = observed.service() else { return };
        if !outcome.joined || self.history.round(Phase::KeepNode).is_none() {
            return;
        }
        if service.unit.is_masked {
            let message = "kubelet.service is masked, so kubejoin neither starts nor restarts it.";
            report.warn(
                Code::KubeletUnhealthy,
                &Place::default(),
                message,
                "Run `systemctl unmask kubelet` when it should run again.",
            );
        }
        let has_failed = self
            .history
            .rounds
            .iter()
            .any(|round| round.plan.phase != Phase::TestJoin && round.failure.is_some());
        if self
            .history
            .steps()
            .any(|(step, status)| matches!(step, Step::CheckHealth(_)) && status != Status::Done)
        {
            self.not_restarted(service.is_up && !has_failed, outcome, report);
        }
        if self.history.first_failure().is_some() {
            return;
        }
        match drift::assess(self.known, Requested::New(self.task.request), report) {
            Ok(assessment) => {
                let is_pending =
                    self.history.steps().any(|(step, status)| step.is_change() && status == Status::Would);
                run.in_sync = assessment.differences.is_empty() && !is_pending && !has_failed;
                for difference in assessment.differences {
                    self.warn_of(difference, run, report);
                }
                for remark in
                    assessment.remarks.into_iter().filter(|remark| remark.code == Code::ApiUnreachable)
                {
                    report.add_once(remark);
                }
            }
            Err(error) => {
                report.add(error.finding());
            }
        }
    }

    /// The kubelet may have been restarted since a change, but has not been healthy with it.
    fn not_restarted(&self, is_healthy: bool, outcome: &mut Outcome, report: &mut Report) {
        let is_unproven = matches!(self.known.observed.unproven_change(), Ok(Some(_)));
        if !is_healthy && is_unproven && outcome.restart_required.is_empty() {
            outcome.restart_required.push(KUBELET.to_owned());
        }
        if !is_healthy && self.task.is_dry_run && !self.task.policy.restart {
            let help = "Restarts are switched off, so it is left as it is. `journalctl -u kubelet` has the whole log.";
            report.warn(Code::KubeletUnhealthy, &Place::default(), "The kubelet is not healthy.", help);
        }
    }

    /// What the steps show, or the caller asked for, needs no warning.
    fn warn_of(&self, difference: Difference, run: &mut Run, report: &mut Report) {
        let would_restart = self.task.is_dry_run && self.history.has_done(Step::restarts_kubelet);
        match difference {
            Difference::Outdated { running, installed } if !would_restart => {
                let message =
                    format!("The running kubelet is {running}, and the installed one is {installed}.");
                report.warn(
                    Code::KubeletOutdated,
                    &Place::default(),
                    message,
                    "Finish the upgrade with `kubejoin converge --upgrade`.",
                );
            }
            Difference::NoNode(name) if !would_restart => {
                report.add(validate::cluster::deleted_node(&name, Severity::Warning));
            }
            Difference::LabelsOrTaints { at, for_admin: Some(help), .. } => {
                run.needs_admin = true;
                let message =
                    "The Node needs a change to its taints or labels that only an administrator may make.";
                let finding = report.warn(Code::NodeObjectUnchanged, &at, message, help);
                if self.admin_follows {
                    finding.severity = Severity::Note;
                }
            }
            Difference::Settings(finding)
                if !self.task.is_dry_run && self.history.restarts_due().is_empty() =>
            {
                report.add(finding).severity = Severity::Warning;
            }
            _ => {}
        }
    }
}
