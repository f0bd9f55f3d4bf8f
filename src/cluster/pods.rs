//! The pods that a drain evicts, leaves or refuses, by kubectl's rules.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{NodeAccess, Obstacle};
use crate::catalog::Behaviour;
use crate::finding::{Code, listed};
use crate::system::{ApiError, Host};

const MOST_NAMED: usize = 5;

/// What a drain may throw away.
#[derive(Clone, Copy, Default)]
pub struct Consent {
    pub unmanaged: bool,
    pub local_data: bool,
}

#[derive(Clone)]
pub struct Pod(pub Json);

pub fn on_node(host: &dyn Host, access: &NodeAccess) -> Result<Vec<Pod>, ApiError> {
    let mut list =
        access.client(host).get(&format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{}", access.name))?;
    let items = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
    Ok(items.into_iter().map(Pod).collect())
}

pub fn to_evict(host: &dyn Host, access: &NodeAccess) -> Result<Vec<Pod>, ApiError> {
    Ok(on_node(host, access)?.into_iter().filter(Pod::is_drained).collect())
}

/// Fails if evicting them would lose something that `consent` does not cover.
pub fn judge(pods: &[Pod], consent: Consent) -> Result<(), Obstacle> {
    let running = || pods.iter().filter(|pod| !pod.has_ended());
    let unmanaged = names(running().filter(|pod| !consent.unmanaged && pod.controller().is_none()));
    let with_data = names(running().filter(|pod| !consent.local_data && pod.has_local_data()));
    let losses = [
        ("No controller would replace", unmanaged),
        ("A drain would delete the emptyDir data of", with_data),
    ];
    let losses: Vec<_> = losses
        .iter()
        .filter(|(_, pods)| !pods.is_empty())
        .map(|(what, pods)| format!("{what} {pods}."))
        .collect();
    let help = "Move them yourself, or give --force for pods without a controller and --delete-emptydir-data for local data.";
    if losses.is_empty() {
        Ok(())
    } else {
        Err(Obstacle::new(Code::DrainRefused, "", losses.join(" "), help))
    }
}

pub fn names<'a>(pods: impl Iterator<Item = &'a Pod>) -> String {
    let mut names: Vec<_> =
        pods.map(|pod| format!("{}/{}", pod.field("namespace"), pod.field("name"))).collect();
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("{more} more"));
    }
    listed(names, "and")
}

impl Pod {
    fn field(&self, name: &str) -> &str {
        self.0["metadata"][name].as_str().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.field("uid")
    }

    /// A drain leaves a DaemonSet's pods, and the mirrors of static pods.
    pub fn is_drained(&self) -> bool {
        let is_daemon = self.controller() == Some("DaemonSet") && !self.has_ended();
        !is_daemon && self.0["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null()
    }

    pub fn is_terminating(&self) -> bool {
        !self.field("deletionTimestamp").is_empty()
    }

    pub fn grace_period(&self) -> Duration {
        Duration::from_secs(self.0["spec"]["terminationGracePeriodSeconds"].as_u64().unwrap_or(30))
    }

    fn has_ended(&self) -> bool {
        matches!(self.0["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
    }

    fn controller(&self) -> Option<&str> {
        self.0["metadata"]["ownerReferences"].as_array()?.iter().find(|owner| owner["controller"] == true)?["kind"].as_str()
    }

    fn has_local_data(&self) -> bool {
        self.0["spec"]["volumes"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|volume| volume["emptyDir"].is_object())
    }

    /// The server answers 429 while a disruption budget forbids it.
    pub fn evict(&self, host: &dyn Host, access: &NodeAccess) -> Result<(), ApiError> {
        let (namespace, name) = (self.field("namespace"), self.field("name"));
        let eviction = json!({
            "apiVersion": if access.release.has(Behaviour::StableEviction) { "policy/v1" } else { "policy/v1beta1" },
            "kind": "Eviction",
            "metadata": {"namespace": namespace, "name": name},
            "deleteOptions": {"preconditions": {"uid": self.uid()}},
        });
        let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/eviction");
        access.client(host).call_once("POST", &path, Some(&eviction)).map(drop)
    }
}
