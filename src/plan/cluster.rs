//! The steps that concern the API server.

use std::time::Duration;

use super::Step;
use crate::cluster::{NodeAccess, NodeObject, Obstacle, Outlook, Trust, WantedNode};
use crate::finding::Code;
use crate::request::Request;

/// kubeadm's default.
const DISCOVERY_TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct ClusterWait {
    pub trust: Trust,
    pub time_limit: Duration,
    /// Whoever gives a discovery timeout may be creating the token at the same time.
    waits_for_token: bool,
}

impl ClusterWait {
    pub fn of(request: &Request) -> Option<Self> {
        let given = request
            .timeouts
            .get("discovery")
            .and_then(|given| given.value.parse::<crate::types::Duration>().ok());
        let given = given.and_then(|time| u64::try_from(time.0).ok()).map(Duration::from_nanos);
        let trust = Trust::if_complete(&request.discovery)?;
        Some(Self {
            trust,
            time_limit: given.unwrap_or(DISCOVERY_TIME_LIMIT),
            waits_for_token: given.is_some(),
        })
    }

    pub fn is_for(&self, obstacle: &Obstacle) -> bool {
        obstacle.outlook == Outlook::MayPass || self.waits_for_token && obstacle.code == Code::TokenRejected
    }
}

/// `None` if these credentials have nothing to change.
pub fn sync_node(access: &NodeAccess, node: &NodeObject, wanted: &WantedNode) -> Option<Step> {
    let [own, _] = node.changes(wanted).split(access);
    node.patch(wanted, &own)?;
    let detail = match own.is_empty() {
        true => "note on the Node which of its labels and taints kubejoin manages".to_owned(),
        false => own.commands(&access.name).join(", ").replace("kubectl ", "").replace(" --overwrite", ""),
    };
    Some(Step::SyncNode { access: access.clone(), wanted: wanted.clone(), detail })
}
