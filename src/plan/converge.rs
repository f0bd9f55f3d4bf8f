//! The steps of `converge` around the changes to files.

use super::{FilePlan, HealthWait, Plan, Policy, Step};
use crate::files::paths::{BOOTSTRAP_KUBECONFIG, KUBECONFIG};
use crate::files::{FileError, Files, Seen};
use crate::finding::{Code, Place, Report};
use crate::node::{JoinFile, KUBELET, Membership};
use crate::observe::{KubeletService, Observed};
use crate::record::{FailedChange, Restart, restarts};
use crate::request::Request;
use crate::resolve::{Worker, ignored_checks};

/// A running node, and what may be done to it.
pub struct Planner<'a> {
    pub observed: &'a Observed,
    pub service: &'a KubeletService,
    pub request: &'a Request,
    pub policy: Policy,
}

impl Planner<'_> {
    fn health(&self, url: Option<String>) -> HealthWait {
        HealthWait { url, time_limit: self.policy.health_timeout, period: self.policy.health_period }
    }

    pub fn is_steady(&self) -> bool {
        self.service.is_steady(self.policy.health_period)
    }

    pub fn may_restart(&self) -> bool {
        self.policy.restart && !self.service.unit.is_masked
    }

    /// A kubelet that has only just started may answer yet.
    pub fn is_down(&self) -> bool {
        !(self.service.is_up
            || self.service.unit.is_running() && self.service.uptime < self.policy.health_period)
    }

    /// The steps that show whether a join which was cut short had worked. `None` if there is no doubt.
    ///
    /// A kubelet that is merely stopped must not cost the node its credentials, and one that is still
    /// asking for its certificate may get it yet.
    pub fn test_join(&self) -> Option<Plan> {
        let (join, unit) = (&self.observed.join, &self.service.unit);
        let is_asking = unit.is_running()
            && join.evidence.iter().any(|path| [KUBECONFIG, BOOTSTRAP_KUBECONFIG].contains(&path.as_str()));
        let is_open = join.membership == Membership::Interrupted
            && join.has_marker
            && (join.credentials.is_some() || is_asking);
        let start = unit.is_stopped().then_some(Step::StartKubelet);
        let wait = (!self.is_steady()).then(|| Step::AwaitHealth(self.health(self.observed.health_url())));
        (is_open && self.policy.join && !unit.is_masked)
            .then(|| Plan { steps: start.into_iter().chain(wait).collect() })
    }

    /// Up to and including `kubeadm join`. A node that is about to join runs no pods, and needs its
    /// runtime as configured, so restarts are not withheld from it.
    pub fn join(&self, planned: FilePlan, command: Vec<String>) -> Plan {
        let down_limit = self.health(None).down_limit();
        let join = Step::Join {
            command,
            time_limit: self.policy.join_timeout.unwrap_or(std::time::Duration::from_secs(600)),
            down_limit,
        };
        let restarts = planned.files.restarts.clone().into_iter().map(Step::Restart);
        let write = [Step::WriteFiles(planned.files.into()), Step::PrepareHost(planned.host)];
        if !self.policy.join {
            let restarts = restarts.map(|step| skipped_unless(self.policy.restart, step));
            return Plan {
                steps: write.into_iter().chain(restarts).chain([Step::Skipped(join.into())]).collect(),
            };
        }
        let reload = self.service.unit.needs_reload.then_some(Step::ReloadUnits);
        let before = self.clean_up().steps.into_iter().chain(write).chain(reload);
        Plan { steps: before.chain(restarts).chain([Step::EnableKubelet, join]).collect() }
    }

    /// Only what was observed to be a failed join's is deleted.
    pub fn clean_up(&self) -> Plan {
        let (join, discovery) = (&self.observed.join, self.request.discovery.file.as_ref());
        let is_leftover = |path: &&String| {
            join.leftovers.contains(path) && discovery.is_none_or(|file| *file.value != ***path)
        };
        let files = join.evidence.iter().filter(is_leftover).cloned().collect();
        Plan {
            steps: (join.membership == Membership::Interrupted)
                .then_some(Step::CleanUp(files))
                .into_iter()
                .collect(),
        }
    }

    /// kubeadm is content with a kubelet that registers its node and then dies. There is no kubelet
    /// to wait for where the join left its phase out.
    pub fn after_join(&self, has_kubelet: bool) -> Plan {
        let wait = has_kubelet.then(|| Step::AwaitHealth(self.health(self.observed.health_url())));
        // The phase that was left out still needs the file.
        let remove = has_kubelet.then(|| Step::RemoveJoinFile(self.request.join_file().to_owned()));
        Plan { steps: wait.into_iter().chain([Step::RecordHealth(None)]).chain(remove).collect() }
    }

    /// On a joined node. It has no steps if the same change has failed before, which `report` then says.
    pub fn change(&self, planned: FilePlan, report: &mut Report) -> Result<Plan, FileError> {
        let (record, unit) = (self.observed.record()?, &self.service.unit);
        let mut due = planned.files.restarts.clone();
        let failed = record.and_then(|record| record.failed.clone());
        if let Some(failed) = failed
            .as_ref()
            .filter(|failed| failed.digest == planned.outcome_digest && !due.is_empty() && !self.policy.retry)
        {
            let message =
                format!("This change failed on this node before, and was rolled back. {}", failed.reason);
            let help = "Correct the request or the node. To try it again as it is, use --retry, worker_retry or the class's retry.";
            report.error(Code::FailedBefore, &Place::default(), message, help);
            return Ok(Plan::default());
        }
        let refresh = planned
            .refresh_command
            .map(|command| skipped_unless(self.policy.refresh, Step::RefreshConfig(command)));
        let is_unproven = record.is_some_and(|record| record.since_healthy.is_some());
        if matches!(refresh, Some(Step::RefreshConfig(_)))
            || self.is_down() && (self.may_restart() || is_unproven)
            || self.follows_upgrade()
        {
            restarts::require(&mut due, KUBELET, false, &[]);
        }
        let is_proof = due.is_empty() || self.may_restart();
        let url = match is_proof {
            true => planned.health_url,
            // The kubelet keeps its old settings, perhaps with another health port than the files have.
            false => self.observed.health_url().filter(|_| self.service.is_up || !is_unproven),
        };
        let wait = (!self.is_steady() || !due.is_empty() && self.may_restart())
            .then(|| Step::AwaitHealth(self.health(url)));
        // A change that has now worked is no longer a failed one.
        let proven = is_proof.then(|| Step::RecordHealth(failed.filter(|_| due.is_empty())));
        let enable = (unit.is_disabled && self.may_restart()).then_some(Step::EnableKubelet);

        let mut steps = vec![Step::WriteFiles(planned.files.into()), Step::PrepareHost(planned.host)];
        steps.extend(
            self.spent_join_file()
                .into_iter()
                .chain(refresh)
                .chain(enable)
                .chain(self.restarts(due))
                .chain(wait)
                .chain(proven),
        );
        Ok(Plan { steps })
    }

    /// Whether the kubelet is restarted because a newer one is installed.
    pub fn follows_upgrade(&self) -> bool {
        self.policy.upgrade && self.service.outdated.is_some()
    }

    /// `None` unless it is asked for, and this kubeadm has neither joined nor upgraded the node.
    pub fn upgrade(&self, worker: &Worker) -> Result<Option<Step>, FileError> {
        let kubeadm_version = self.observed.facts.kubernetes_version.map(|version| version.to_string());
        let last = self.observed.record()?.and_then(|record| record.kubeadm_version.as_ref());
        if !self.policy.upgrade || last.is_some() && last == kubeadm_version.as_ref() {
            return Ok(None);
        }
        let (mut command, patches) =
            (["kubeadm", "upgrade", "node"].map(str::to_owned).to_vec(), &worker.paths.patches);
        if worker.uses_patches() || worker.target.has_patches() && self.observed.files.is_folder(patches)? {
            command.extend(["--patches".to_owned(), patches.clone()]);
        }
        // The upgrade does not read the join file's list, and judges the kubelet that comes after the installed one.
        let kubelet = worker.target.kubelet.next().min(worker.target.kubeadm);
        let checks = ignored_checks(self.request, worker, kubelet, &mut Report::default());
        let checks: Vec<String> = checks.into_iter().map(|check| check.value).collect();
        command
            .extend((!checks.is_empty()).then(|| format!("--ignore-preflight-errors={}", checks.join(","))));
        Ok(Some(Step::UpgradeNode { command, kubeadm_version }))
    }

    /// For a dry run, which cannot know what else kubeadm's new config brings.
    pub fn restart_after_upgrade(&self) -> impl Iterator<Item = Step> {
        let mut due = Vec::new();
        restarts::require(&mut due, KUBELET, false, &[]);
        self.restarts(due).chain(self.may_restart().then(|| Step::AwaitHealth(self.health(None))))
    }

    /// `failed` is remembered only if going back repairs the node, since otherwise the cause lies elsewhere.
    pub fn roll_back(&self, planned: FilePlan, failed: FailedChange) -> Plan {
        let mut due = planned.files.restarts.clone();
        if !self.service.is_up {
            restarts::require(&mut due, KUBELET, false, &[]);
        }
        let after = [Step::AwaitHealth(self.health(planned.health_url)), Step::RecordHealth(Some(failed))];
        Plan {
            steps: [Step::RestoreFiles(planned.files.into())]
                .into_iter()
                .chain(self.restarts(due))
                .chain(after)
                .collect(),
        }
    }

    /// kubejoin judged the unit's files, so systemd must have those loaded.
    fn restarts(&self, due: Vec<Restart>) -> impl Iterator<Item = Step> {
        let reload = (self.service.unit.needs_reload && !due.is_empty() && self.may_restart())
            .then_some(Step::ReloadUnits);
        reload
            .into_iter()
            .chain(due.into_iter().map(|restart| skipped_unless(self.may_restart(), Step::Restart(restart))))
    }

    fn spent_join_file(&self) -> Option<Step> {
        let path = self.request.join_file();
        let is_spent = matches!(JoinFile::read(&self.observed.files, path), Seen::Present(JoinFile::Workers));
        is_spent.then(|| Step::RemoveJoinFile(path.to_owned()))
    }
}

fn skipped_unless(is_allowed: bool, step: Step) -> Step {
    if is_allowed { step } else { Step::Skipped(step.into()) }
}
