//! The Node object, once the kubelet runs.

use super::{Phase, Plan, Planner, Step};
use crate::cluster::{NodeAccess, NodeObject, WantedNode};

impl Planner<'_> {
    /// kubeadm does not always wait for the Node, and a healthy kubelet may never get one.
    pub(super) fn await_node(&self) -> Plan {
        let mut steps = Vec::new();
        let has_started = self.history.has_done(|step| {
            step.restarts_kubelet() || matches!(step, Step::Join { .. } | Step::StartKubelet)
        });
        if let Some(cluster) = self.observed.asked_cluster()
            && self.observed.lacks_node()
            && has_started
            && !self.task.is_dry_run
            && self.history.summary().is_some_and(|summary| summary.registers_node)
        {
            steps.push(Step::AwaitNode {
                access: cluster.access.clone(),
                time_limit: self.task.policy.health_timeout,
            });
        }
        Plan::new(Phase::AwaitNode, steps)
    }

    /// Brings the Node in line, and lifts kubejoin's own cordon, also one that an earlier run left.
    pub(super) fn keep_node(&self) -> Plan {
        let mut steps = Vec::new();
        if let (Some(cluster), Some(node)) = (self.observed.asked_cluster(), self.observed.node_object())
            && self.known().is_joined()
        {
            if let Some(wanted) = self.history.summary().and_then(|summary| summary.wanted_node.as_ref())
                && self.history.first_failure().is_none()
            {
                steps.extend(sync_node(&cluster.access, node, wanted));
            }
            steps.extend(self.uncordon(&cluster.access, node));
        }
        Plan::new(Phase::KeepNode, steps)
    }

    fn uncordon(&self, access: &NodeAccess, node: &NodeObject) -> Option<Step> {
        let would_cordon = self.task.is_dry_run && node.cordon().is_some() && self.is_drained();
        if !node.is_cordoned_by_kubejoin() && !would_cordon {
            return node.has_cordon_mark().then(|| Step::ForgetCordon(access.clone()));
        }
        let is_up = self.observed.service().is_some_and(|service| service.is_up);
        let is_over = self.task.is_dry_run || is_up && self.history.restarts_due().is_empty();
        is_over
            .then(|| Step::Uncordon { access: access.clone(), time_limit: self.task.policy.health_timeout })
    }
}

/// `None` if these credentials have nothing to change.
pub fn sync_node(access: &NodeAccess, node: &NodeObject, wanted: &WantedNode) -> Option<Step> {
    let changes = node.changes(wanted).permitted(access);
    node.patch(wanted, &changes)?;
    let detail = if changes.is_empty() {
        "note on the Node which of its labels and taints kubejoin manages".to_owned()
    } else {
        changes.commands(&access.name).join(", ").replace("kubectl ", "").replace(" --overwrite", "")
    };
    Some(Step::SyncNode { access: access.clone(), wanted: wanted.clone(), detail })
}
