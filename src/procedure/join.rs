//! A node that has not joined, or whose join was cut short.

use std::time::Duration;

use super::await_cluster::timeout;
use super::{Expected, Failure, Phase, Plan, Planner, Proof, Step};
use crate::cluster::Pod;
use crate::files::Seen;
use crate::files::paths::{BOOTSTRAP_KUBECONFIG, KUBECONFIG};
use crate::finding::{Code, Place, Report};
use crate::node::Membership;
use crate::observe::KubeletService;
use crate::plan::{FilePlan, RunningKubelet};

/// With kubeadm's own default timeouts, a join that has not ended by then will not succeed.
const JOIN_TIME_LIMIT: Duration = Duration::from_secs(600);

impl Planner<'_> {
    /// A kubelet that is merely stopped must not cost the node its credentials.
    pub(super) fn test_join(&self, report: &Report) -> Plan {
        let mut steps = Vec::new();
        if let Some(service) = self.service_of_open_join(report)
            && !self.must_keep_join()
        {
            if service.unit.is_stopped() {
                steps.push(Step::StartKubelet);
            }
            if !service.is_steady(self.task.policy.health_period) {
                steps.push(Step::CheckHealth(self.health_wait(self.observed.health_url())));
            }
        }
        Plan::new(Phase::TestJoin, steps)
    }

    /// The credentials of a failed join stay until the next one is sure to follow, so a refusal leaves them alone.
    pub(super) fn settle_join(&self, report: &mut Report) -> Result<Plan, Failure> {
        let test = self.history.round(Phase::TestJoin);
        let is_tested = test.is_some_and(|round| round.has_acted());
        if is_tested {
            self.require_readable()?;
        }
        let service = if is_tested { self.observed.service() } else { self.service_of_open_join(report) };
        let Some(service) = service else { return Ok(Plan::new(Phase::SettleJoin, Vec::new())) };
        if self.must_keep_join() {
            return Ok(Plan::new(Phase::SettleJoin, vec![Step::KeepJoin]));
        }
        // A dry run has not waited, and goes by what it sees.
        let is_unsure = self.task.is_dry_run && !service.is_up;
        let cause = match test.and_then(|round| round.failure.as_ref()) {
            Some(failure) => failure.finding().message,
            None if self.observed.join.credentials.is_none() => {
                "The kubelet never got its certificate.".to_owned()
            }
            None if is_unsure && service.unit.is_stopped() => {
                return Ok(Plan::new(Phase::SettleJoin, Vec::new()));
            }
            None if is_unsure => "The kubelet is not healthy.".to_owned(),
            None => return Ok(Plan::new(Phase::SettleJoin, vec![Step::KeepJoin])),
        };
        let message = format!("An earlier join was interrupted, and did not succeed. {cause}");
        let help = "The node has to join again, so the request needs a token.";
        report.note(Code::InterruptedJoin, &Place::default(), message, help);
        Ok(Plan::new(Phase::JoinAgain, Vec::new()))
    }

    /// After a later change the kubelet's health says nothing of the join, and joining again could cost pods.
    fn must_keep_join(&self) -> bool {
        let is_changed = matches!(self.observed.unproven_change(), Ok(Some(_)));
        let has_no_pods =
            || matches!(self.observed.pods(), Some(Ok(pods)) if !pods.iter().any(Pod::is_drained));
        is_changed && self.observed.join.credentials.is_some() && !has_no_pods()
    }

    /// `None` unless a join was cut short, may have worked, and may be settled by this run.
    fn service_of_open_join(&self, report: &Report) -> Option<&KubeletService> {
        let service = self.observed.service()?;
        let join = &self.observed.join;
        // A kubelet that is still asking for its certificate may get it yet.
        let is_asking = service.unit.is_running()
            && join.evidence.iter().any(|path| [KUBECONFIG, BOOTSTRAP_KUBECONFIG].contains(&path.as_str()));
        let is_open = join.membership == Membership::Interrupted
            && join.has_marker
            && (join.credentials.is_some() || is_asking);
        let is_refused =
            report.refuses() || !matches!(self.observed.record, Seen::Present(Ok(_)) | Seen::Absent);
        (is_open && !is_refused && self.task.policy.join && !service.unit.is_masked).then_some(service)
    }

    /// A node that is about to join runs no pods and needs its runtime as configured, so no restart is withheld.
    /// There is no `command` where the join is postponed.
    pub(super) fn join(&self, planned: FilePlan, command: Option<Vec<String>>) -> Plan {
        let policy = &self.task.policy;
        let expected = Some(Expected::of(&planned));
        let runtime = self.runtime_steps(&planned, policy.join);
        let mut steps = runtime.first;
        if policy.join {
            steps.extend(self.clean_up_step());
        }
        steps.push(Step::WriteFiles(planned.files.into()));
        if policy.join && self.observed.service().is_some_and(|service| service.unit.needs_reload) {
            steps.push(Step::ReloadUnits);
        }
        for restart in planned.comparison.restarts {
            steps.push(Step::Restart(restart).skipped_unless(self.may_start_runtime()));
        }
        steps.extend(runtime.proof);
        steps.push(Step::PrepareHost(planned.host));
        if policy.join {
            steps.push(Step::EnableKubelet);
        }
        if let Some(command) = command {
            let join = Step::Join {
                command,
                time_limit: self.join_time_limit(),
                down_limit: self.health_wait(None).down_limit(),
            };
            steps.push(join.skipped_unless(policy.join));
        }
        Plan { expected, ..Plan::new(if policy.join { Phase::Join } else { Phase::FilesOnly }, steps) }
    }

    /// The request's own timeouts come on top, so that kubeadm is never stopped before them.
    fn join_time_limit(&self) -> Duration {
        let requested = self.task.request.timeouts.values().filter_map(|given| timeout(&given.value));
        self.task
            .policy
            .join_timeout
            .unwrap_or_else(|| requested.fold(JOIN_TIME_LIMIT, Duration::saturating_add))
    }

    /// kubeadm is content with a kubelet that registers its node and then dies. Only the join brings the
    /// cluster's config, and with it the real health endpoint.
    pub(super) fn prove_join(&self) -> Result<Plan, Failure> {
        self.require_readable()?;
        let settings = RunningKubelet::of(&self.known(), &self.task.policy)?.on_disk;
        let record = Step::RecordHealth(Proof { settings, failed: None }.into());
        // Where the join left the kubelet's phase out there is no kubelet, and that phase still needs the join file.
        if self.observed.join.credentials.is_none() && !self.task.is_dry_run {
            return Ok(Plan::new(Phase::ProveJoin, vec![record]));
        }
        let wait = Step::AwaitHealth(self.health_wait(self.observed.health_url()));
        let remove = Step::RemoveJoinFile(self.task.request.join_file().to_owned());
        Ok(Plan::new(Phase::ProveJoin, vec![wait, record, remove]))
    }

    pub(super) fn clean_up(&self) -> Result<Plan, Failure> {
        self.require_readable()?;
        Ok(Plan::new(Phase::CleanUp, self.clean_up_step().into_iter().collect()))
    }

    /// Only what was observed to be a failed join's is deleted.
    fn clean_up_step(&self) -> Option<Step> {
        let join = &self.observed.join;
        let mut files: Vec<String> = join.evidence.iter().chain(&join.kubelet_leftovers).cloned().collect();
        if let Some(discovery) = &self.task.request.discovery.file {
            files.retain(|path| **path != *discovery.value);
        }
        match join.membership {
            Membership::Interrupted => Some(Step::CleanUp(files)),
            Membership::Bare if !files.is_empty() => Some(Step::CleanUp(files)),
            _ => None,
        }
    }

    /// In the middle of a run, a file that cannot be read must not pass for one that is missing.
    pub(super) fn require_readable(&self) -> Result<(), Failure> {
        self.observed.kubelet()?;
        self.observed.record()?;
        match &self.observed.join.error {
            Some(error) => Err(error.clone().into()),
            None => Ok(()),
        }
    }
}
