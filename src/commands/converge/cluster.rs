//! The cluster's part: before a join, before a restart that needs a drain, and once the kubelet runs.

use super::{Converger, Look};
use crate::catalog::field;
use crate::cluster::{Obstacle, Outlook};
use crate::commands::{apply, draining};
use crate::execute::Failure;
use crate::finding::{Code, Finding, Place, Severity};
use crate::observe::{Inquiry, KubeletService, Observed};
use crate::plan::{self, ClusterWait, Plan, Step};
use crate::resolve::Worker;
use crate::system::Host;
use crate::validate;

impl Converger<'_> {
    pub(super) fn observe_with_cluster(&self, joins_again: bool) -> Observed {
        // A request that could not be read may lack the very hash that should guard its token.
        let joins = self.asked.policy.join && !self.asked.token_follows && !self.report.refuses();
        let observed = Observed::with_cluster(
            self.system,
            self.request,
            Inquiry { admin: self.admin, joins, joins_again },
        );
        if joins_again { observed.into_not_joined() } else { observed }
    }

    pub(super) fn look_with_cluster(&self, host: &dyn Host) -> Result<Look, Failure> {
        let observed = self.observe_with_cluster(false);
        Ok(Look { service: KubeletService::read(host, &observed)?, observed })
    }

    /// Waits for what may yet come right, unless the request would be refused anyway.
    pub(super) fn await_cluster(&mut self, observed: Observed) -> Result<Observed, Failure> {
        let (Some(Err(obstacle)), Some(wait)) = (&observed.cluster, ClusterWait::of(self.request)) else {
            return Ok(observed);
        };
        if observed.facts.joined != Some(false) || self.options.dry_run || !wait.is_for(obstacle) {
            return Ok(observed);
        }
        let mut judged = self.report.clone();
        apply::planned(self.request, &observed, None, &mut judged)?;
        judged.before_start(true);
        let is_accepted = !judged.refuses();
        judged.add(obstacle.finding(Severity::Error));
        if !is_accepted || !judged.refuses() {
            return Ok(observed);
        }
        self.executor.run(&Plan { steps: vec![Step::AwaitCluster(wait, obstacle.message.clone())] })?;
        Ok(self.observe_with_cluster(observed.join.credentials.is_some()))
    }

    pub(super) fn judge_cluster(&mut self, worker: &Worker, observed: &Observed) {
        self.run.node_name =
            observed.node_name().or_else(|| Some(worker.registration.name.as_ref()?.value.to_string()));
        match &observed.cluster {
            Some(Err(obstacle)) if worker.is_joined() => validate::cluster::not_asked(obstacle, self.report),
            Some(Err(obstacle)) => _ = self.report.add(obstacle.finding(self.severity_before_join(obstacle))),
            Some(Ok(cluster)) if !worker.is_joined() => {
                validate::cluster::before_join(worker, cluster, self.report)
            }
            _ => {}
        }
    }

    fn severity_before_join(&self, obstacle: &Obstacle) -> Severity {
        let may_pass = ClusterWait::of(self.request).is_some_and(|wait| wait.is_for(obstacle));
        match obstacle.outlook {
            Outlook::Unknown => Severity::Note,
            _ if may_pass && (self.options.dry_run || self.report.refuses()) => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Nothing unless `--drain` was given.
    pub(super) fn drain_step(&mut self, observed: &Observed, host: &dyn Host) -> Option<Step> {
        let is_done = self.executor.steps.iter().any(|step| step.name == "drain");
        let policy = self.asked.policy.drain.filter(|_| !is_done)?;
        draining::step(observed, host, policy, "", self.report)
    }

    /// Brings the Node in line, and lifts kubejoin's own cordon, also one that an earlier run left.
    pub(super) fn keep_node(&mut self, worker: &Worker, observed: &Observed) -> Result<(), Failure> {
        let found = observed.asked_cluster();
        let Some((cluster, node)) = found.and_then(|cluster| Some((cluster, cluster.node.as_ref().ok()?)))
        else {
            self.run.in_sync &= worker.configure_node.is_none();
            if let Some((cluster, Err(error))) = found.map(|cluster| (cluster, &cluster.node)) {
                validate::cluster::not_asked(
                    &Obstacle::of_call(&cluster.access.connection, error),
                    self.report,
                );
            }
            return Ok(());
        };
        let (access, mut steps) = (&cluster.access, Vec::new());
        let Some(node) = node else {
            let is_restarted = self.executor.steps.iter().any(|step| step.name == "restart-kubelet");
            if worker.effective().boolean(field::REGISTER_NODE) != Some(false) && !is_restarted {
                self.report.add(validate::cluster::deleted_node(&access.name, Severity::Warning));
                self.run.in_sync = false;
            }
            return Ok(());
        };
        if let Some(at) = &worker.configure_node {
            let wanted = worker.wanted_node.clone().after(observed.record()?.map(|record| &record.owned));
            steps.extend(plan::sync_node(access, node, &wanted));
            let [_, left] = node.changes(&wanted).split(access);
            self.run.needs_admin = !left.is_empty();
            self.run.in_sync &= left.is_empty() && (steps.is_empty() || !self.options.dry_run);
            if self.run.needs_admin {
                self.warn_of_admin(at, validate::cluster::by_hand(&left, &access.name));
            }
        }
        steps.extend(self.uncordon_step(observed));
        self.executor.run(&Plan { steps }).inspect_err(|_| self.run.in_sync = false)
    }

    fn warn_of_admin(&mut self, at: &Place, help: String) {
        let message = "The Node needs a change to its taints or labels that only an administrator may make.";
        let severity = if self.asked.admin_follows { Severity::Note } else { Severity::Warning };
        self.report.add(Finding::new(severity, Code::NodeObjectUnchanged, at, message.into(), help));
    }

    /// `observed` is from before this run's own drain.
    pub(super) fn uncordon_step(&self, observed: &Observed) -> Option<Step> {
        let cluster = observed.asked_cluster()?;
        let node = cluster.known_node()?;
        let has_drained = self.executor.steps.iter().any(|step| step.name == "drain");
        let is_own = node.is_cordoned_by_kubejoin() || has_drained && node.cordon().is_some();
        let is_over = self.options.dry_run || self.outcome.restart_required.is_empty();
        (is_own && is_over).then(|| Step::Uncordon(cluster.access.clone(), self.asked.policy.health_timeout))
    }
}
