//! The Node object: what kubejoin owns there, and the patches that keep it as asked.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Client;
use crate::catalog::{Release, needs_administrator};
use crate::node::Moment;
use crate::system::{ApiError, Connection, Host};
use crate::types::{Taint, shell_line};

const OWNED_LABELS: &str = "kubejoin/owned-labels";
const OWNED_TAINTS: &str = "kubejoin/owned-taints";
const CORDONED: &str = "kubejoin/cordoned";
/// The API server takes this name from the User-Agent.
const FIELD_MANAGER: &str = "kubejoin";
/// The kubelet and the controllers write to a Node too, most of all just after it registers.
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct NodeObject(pub Json);

#[derive(Clone, Default)]
pub struct WantedNode {
    pub labels: BTreeMap<String, String>,
    pub admin_labels: BTreeMap<String, String>,
    /// By `key:Effect`, which is what tells taints apart.
    pub taints: BTreeMap<String, Taint>,
    /// The labels and taints that kubejoin registered the node with, for a Node that lists none as its own.
    pub earlier: NodeKeys,
}

#[derive(Clone, Default, PartialEq)]
pub struct NodeKeys {
    pub labels: BTreeSet<String>,
    pub taints: BTreeSet<String>,
}

/// `None` removes one.
#[derive(Clone, Default, PartialEq)]
pub struct NodeChanges {
    labels: BTreeMap<String, Option<String>>,
    taints: BTreeMap<String, Option<Taint>>,
}

/// One Node, and the credentials to reach it with.
#[derive(Clone)]
pub struct NodeAccess {
    pub connection: Connection,
    pub name: String,
    pub is_admin: bool,
    /// The API server's.
    pub release: Release,
    pub deadline: Option<Moment>,
}

impl NodeObject {
    pub fn is_ready(&self) -> bool {
        let mut conditions = self.0["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    }

    pub fn machine_id(&self) -> &str {
        self.0["status"]["nodeInfo"]["machineID"].as_str().unwrap_or_default()
    }

    pub fn has_cordon_mark(&self) -> bool {
        self.annotation(CORDONED).is_some()
    }

    /// The mark outlasts `kubectl uncordon`, so the server's note of who last cordoned the Node counts too.
    pub fn is_cordoned_by_kubejoin(&self) -> bool {
        let mut writers = self.0["metadata"]["managedFields"].as_array().into_iter().flatten();
        let is_someone_elses = writers.any(|writer| {
            writer["manager"] != FIELD_MANAGER && !writer["fieldsV1"]["f:spec"]["f:unschedulable"].is_null()
        });
        self.has_cordon_mark() && self.0["spec"]["unschedulable"] == true && !is_someone_elses
    }

    /// `None` if it is cordoned already. Someone else's cordon is not marked, and so never lifted.
    pub fn cordon(&self) -> Option<Json> {
        (self.0["spec"]["unschedulable"] != true).then(
            || json!({"metadata": {"annotations": {CORDONED: "true"}}, "spec": {"unschedulable": true}}),
        )
    }

    /// Removes kubejoin's mark, and with it the cordon if that is kubejoin's.
    pub fn uncordon(&self) -> Option<Json> {
        let mut patch = json!({"metadata": {"annotations": {CORDONED: null}}});
        if self.is_cordoned_by_kubejoin() {
            patch["spec"] = json!({"unschedulable": null});
        }
        self.has_cordon_mark().then_some(patch)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][key].as_str()
    }

    fn labels(&self) -> BTreeMap<String, String> {
        BTreeMap::deserialize(&self.0["metadata"]["labels"]).unwrap_or_default()
    }

    /// Each also as the server has it, since others' taints keep fields such as timeAdded.
    fn listed_taints(&self) -> impl Iterator<Item = (Taint, &Json)> {
        let listed = self.0["spec"]["taints"].as_array().into_iter().flatten();
        listed.map(|item| (Taint::deserialize(item).unwrap_or_default(), item))
    }

    fn taints(&self) -> BTreeMap<String, Taint> {
        self.listed_taints().map(|(taint, _)| (taint.identity(), taint)).collect()
    }

    /// `None` if the Node lists neither labels nor taints as kubejoin's.
    fn listed_as_owned(&self) -> Option<NodeKeys> {
        let listed = |key| serde_json::from_str(self.annotation(key)?).ok();
        match (listed(OWNED_LABELS), listed(OWNED_TAINTS)) {
            (None, None) => None,
            (labels, taints) => {
                Some(NodeKeys { labels: labels.unwrap_or_default(), taints: taints.unwrap_or_default() })
            }
        }
    }

    fn owned(&self, wanted: &WantedNode) -> NodeKeys {
        self.listed_as_owned().unwrap_or_else(|| wanted.earlier.clone())
    }

    /// All that differs from the request.
    pub fn changes(&self, wanted: &WantedNode) -> NodeChanges {
        let NodeKeys { labels, taints } = self.owned(wanted);
        NodeChanges {
            labels: difference(&self.labels(), &wanted.all_labels(), &labels),
            taints: difference(&self.taints(), &wanted.taints, &taints),
        }
    }

    /// The merge patch that makes `changes`, and lists what is kubejoin's afterwards. `None` if all is so.
    pub fn patch(&self, wanted: &WantedNode, changes: &NodeChanges) -> Option<Json> {
        let NodeKeys { labels, taints } = self.owned(wanted);
        let owned = NodeKeys {
            labels: owned_after(self.labels(), &changes.labels, &wanted.all_labels(), &labels),
            taints: owned_after(self.taints(), &changes.taints, &wanted.taints, &taints),
        };
        if changes.is_empty() && owned == self.listed_as_owned().unwrap_or_default() {
            return None;
        }
        let as_text = |keys: &BTreeSet<String>| (!keys.is_empty()).then(|| json!(keys).to_string());
        let annotations = json!({OWNED_LABELS: as_text(&owned.labels), OWNED_TAINTS: as_text(&owned.taints)});
        let mut patch = json!({"metadata": {"labels": changes.labels, "annotations": annotations}});
        if !changes.taints.is_empty() {
            let kept =
                self.listed_taints().filter(|(taint, _)| !changes.taints.contains_key(&taint.identity()));
            let set = changes.taints.values().flatten().map(|taint| json!(taint));
            patch["spec"]["taints"] = kept.map(|(_, item)| item.clone()).chain(set).collect();
        }
        Some(patch)
    }
}

fn difference<T: Clone + PartialEq>(
    found: &BTreeMap<String, T>,
    wanted: &BTreeMap<String, T>,
    owned: &BTreeSet<String>,
) -> BTreeMap<String, Option<T>> {
    let set = wanted.iter().filter(|(key, value)| found.get(*key) != Some(value));
    let removed = owned.iter().filter(|key| found.contains_key(*key) && !wanted.contains_key(*key));
    set.map(|(key, value)| (key.clone(), Some(value.clone())))
        .chain(removed.map(|key| (key.clone(), None)))
        .collect()
}

/// One that only an administrator can remove stays kubejoin's until that is done.
fn owned_after<T: Clone + PartialEq>(
    mut found: BTreeMap<String, T>,
    changes: &BTreeMap<String, Option<T>>,
    wanted: &BTreeMap<String, T>,
    owned: &BTreeSet<String>,
) -> BTreeSet<String> {
    for (key, value) in changes {
        match value {
            Some(value) => found.insert(key.clone(), value.clone()),
            None => found.remove(key),
        };
    }
    found
        .into_iter()
        .filter(|(key, value)| owned.contains(key) || wanted.get(key) == Some(value))
        .map(|(key, _)| key)
        .collect()
}

impl WantedNode {
    fn all_labels(&self) -> BTreeMap<String, String> {
        self.labels.clone().into_iter().chain(self.admin_labels.clone()).collect()
    }

    pub fn keys(&self) -> NodeKeys {
        NodeKeys {
            labels: self.labels.keys().cloned().collect(),
            taints: self.taints.keys().cloned().collect(),
        }
    }
}

impl NodeChanges {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Those that these credentials may make.
    pub fn permitted(mut self, access: &NodeAccess) -> Self {
        if !access.is_admin {
            self.labels.retain(|key, _| !needs_administrator(key, access.release));
            self.taints.clear();
        }
        self
    }

    /// Those that are left for an administrator.
    pub fn not_permitted(mut self, access: &NodeAccess) -> Self {
        if access.is_admin {
            return Self::default();
        }
        self.labels.retain(|key, _| needs_administrator(key, access.release));
        self
    }

    /// The kubectl commands that would make them.
    pub fn commands(&self, node: &str) -> Vec<String> {
        let labels = self
            .labels
            .iter()
            .map(|(key, value)| value.as_ref().map_or(format!("{key}-"), |value| format!("{key}={value}")));
        let taints =
            self.taints.iter().map(|(key, taint)| taint.as_ref().map_or(format!("{key}-"), Taint::short));
        let each = [("label", shell_line(labels)), ("taint", shell_line(taints))].into_iter();
        each.filter(|(_, words)| !words.is_empty())
            .map(|(verb, words)| format!("kubectl {verb} node {} {words} --overwrite", shell_line([node])))
            .collect()
    }
}

impl NodeAccess {
    pub fn client<'a>(&'a self, host: &'a dyn Host) -> Client<'a> {
        Client { host, connection: &self.connection, deadline: self.deadline.as_ref() }
    }

    pub fn path(&self) -> String {
        format!("/api/v1/nodes/{}", self.name)
    }

    pub fn read(&self, host: &dyn Host) -> Result<Option<NodeObject>, ApiError> {
        Ok(self.client(host).find(&self.path())?.map(NodeObject))
    }

    /// The server refuses the patch if the Node has changed since it was read, and then it is made anew.
    pub fn update(
        &self,
        host: &dyn Host,
        patch: impl Fn(&NodeObject) -> Option<Json>,
    ) -> Result<(), ApiError> {
        let mut attempt = 1;
        loop {
            let node = NodeObject(self.client(host).get(&self.path())?);
            let Some(mut patch) = patch(&node) else { return Ok(()) };
            patch["metadata"]["resourceVersion"] = node.0["metadata"]["resourceVersion"].clone();
            match self.client(host).call("PATCH", &self.path(), Some(&patch)) {
                Err(ApiError::Refused(409, _)) if attempt < ATTEMPTS => host.sleep(PAUSE * attempt),
                answer => return answer.map(drop),
            }
            attempt += 1;
        }
    }
}
