//! `converge --upgrade`: what follows an upgrade of the packages.

use super::Converger;
use crate::commands::apply;
use crate::execute::Failure;
use crate::finding::{Code, Place, Report, Severity};
use crate::node::Membership;
use crate::observe::Observed;
use crate::plan::converge::Planner;
use crate::plan::{FilePlan, Plan, Step};
use crate::resolve::Worker;
use crate::system::Host;
use crate::validate;

impl Converger<'_> {
    /// The files come first, since kubeadm reads the patches. It then rewrites the kubelet's config,
    /// so the request is laid over the node once more.
    pub(super) fn upgrade(
        &mut self,
        planner: &Planner<'_>,
        worker: &Worker,
        mut planned: FilePlan,
        host: &dyn Host,
    ) -> Result<(), Failure> {
        let Some(upgrade) = planner.upgrade(worker)? else { return self.change(planner, planned, host) };
        check(worker, planner.observed, self.report);
        let drain = planner.may_restart().then(|| self.drain_step(planner.observed, host)).flatten();
        if self.report.refuses() {
            return Ok(());
        }
        // The record has to exist to hold the version.
        planned.files.changes_anything |= planned.files.found.is_none();
        let written = self.outcome.with_files(&planned, self.options.diff.then_some(&self.report.secrets));
        self.executor.run(&Plan { steps: drain.into_iter().collect() })?;
        *self.outcome = written.clone();
        let mut steps = vec![Step::WriteFiles(planned.files.into()), upgrade];
        if self.options.dry_run {
            steps.extend(planner.restart_after_upgrade());
            return self.executor.run(&Plan { steps });
        }
        self.executor.run(&Plan { steps })?;
        let look = self.look_with_cluster(host)?;
        // The request has been judged, and what kubeadm wrote is no change of the user's.
        let mut again = Report::default();
        again.waivers = self.report.waivers.clone();
        again.waivers.allow.push(Code::NeedsDrain.name().to_owned());
        let planned = apply::planned(self.request, &look.observed, Some(false), &mut again)?
            .filter(|_| !again.refuses());
        let Some((.., mut planned)) = planned else {
            again
                .finish()
                .into_iter()
                .filter(|finding| finding.severity == Severity::Error)
                .for_each(|finding| _ = self.report.add(finding));
            let cause = "The request does not suit the config that kubeadm has just fetched, so the kubelet was not restarted.";
            return Err(Failure::Step(Code::StepFailed, cause.into()));
        };
        planned.files.after.owned.allow.clone_from(&self.report.waivers.allow);
        let result = self.change(&self.planner(&look.observed, &look.service), planned, host);
        self.outcome.add_earlier_changes(written);
        result
    }
}

fn check(worker: &Worker, observed: &Observed, report: &mut Report) {
    if observed.join.membership == Membership::ControlPlane {
        let message = "This node is a control plane, whose upgrade also replaces the API server and etcd.";
        report.error(
            Code::ControlPlane,
            &Place::default(),
            message,
            "Run `kubeadm upgrade` yourself, and then converge without --upgrade.",
        );
    }
    match &observed.cluster {
        Some(Ok(cluster)) => validate::cluster::skew(worker, cluster, report),
        Some(Err(obstacle)) => {
            report.add(obstacle.finding(Severity::Error)).message.push_str(" An upgrade needs it.")
        }
        None => {}
    }
}
