//! What the API server says of the cluster and of this node.

use super::HOST_NAME_FILES;
use crate::catalog::{Release, flag};
use crate::cluster::{Client, NodeAccess, NodeObject, Obstacle, Trust, discovery};
use crate::document::{Document, Value};
use crate::files::paths::{KUBECONFIG, MACHINE_ID};
use crate::files::{Files, Seen};
use crate::finding::{Code, Report};
use crate::node::{JoinState, Kubelet};
use crate::request::Request;
use crate::settings::Settings;
use crate::system::{ApiError, Connection, Host};
use crate::types::{HostFacts, NodeName, Version};

/// How a command wants the cluster asked.
#[derive(Clone, Copy, Default)]
pub struct Inquiry<'a> {
    /// Used in place of a joined node's own credentials.
    pub admin: Option<&'a Connection>,
    /// Whether a node that has not joined is about to.
    pub joins: bool,
    /// Whether its credentials are those of a failed join.
    pub joins_again: bool,
}

pub struct Cluster {
    pub access: NodeAccess,
    pub api_server: Option<Version>,
    /// What kubeadm's own config says, which is what kubeadm compares itself with.
    pub control_plane: Option<Version>,
    pub kubelet_config: Option<Value>,
    pub node: Result<Option<NodeObject>, ApiError>,
}

pub(super) struct Asker<'a> {
    pub host: &'a dyn Host,
    pub files: &'a dyn Files,
    pub request: &'a Request,
    pub facts: &'a HostFacts,
    pub join: &'a JoinState,
    pub kubelet: Option<&'a Kubelet>,
}

impl Asker<'_> {
    /// `None` where there is nothing to ask with.
    pub fn ask(&self, inquiry: Inquiry<'_>) -> Option<Result<Cluster, Obstacle>> {
        if self.facts.joined == Some(true) && !inquiry.joins_again {
            let connection =
                inquiry.admin.cloned().map_or_else(|| Connection::read(self.files, KUBECONFIG), Ok);
            let name = self.join.certified_name().or_else(|| self.requested_name());
            return Some(
                connection
                    .map_err(Obstacle::from)
                    .and_then(|connection| self.read(connection, name, inquiry.admin.is_some())),
            );
        }
        let trust = Trust::if_complete(&self.request.discovery).filter(|_| inquiry.joins)?;
        Some(
            discovery::discover(self.host, self.files, &trust)
                .and_then(|connection| self.read(connection, self.requested_name(), false)),
        )
    }

    fn requested_name(&self) -> Option<String> {
        let asked = Settings::of_request(self.request, Release::NEWEST, &mut Report::default());
        let flag = asked.get(flag::HOSTNAME_OVERRIDE).and_then(|flag| flag.value.as_str());
        let on_node = self
            .kubelet
            .and_then(|kubelet| kubelet.flag(flag::HOSTNAME_OVERRIDE))
            .filter(|_| self.facts.joined == Some(true));
        let given = self
            .request
            .node_name
            .as_ref()
            .map(|name| &*name.value)
            .or(flag)
            .or(on_node.map(|flag| flag.value.as_str()));
        let of_host =
            |path| if let Seen::Present(name) = self.files.lossy_text(path) { Some(name) } else { None };
        given.map(str::to_owned).or_else(|| HOST_NAME_FILES.into_iter().find_map(of_host))
    }

    /// Clusters share node names, and the wrong kubeconfig must not drain or delete a namesake.
    fn is_another_machine(&self, node: &NodeObject) -> bool {
        let (Seen::Present(own), theirs) = (self.files.lossy_text(MACHINE_ID), node.machine_id()) else {
            return false;
        };
        !own.trim().is_empty() && !theirs.is_empty() && own.trim() != theirs
    }

    fn read(
        &self,
        connection: Connection,
        name: Option<String>,
        is_admin: bool,
    ) -> Result<Cluster, Obstacle> {
        let name = name.and_then(|name| name.trim().parse::<NodeName>().ok());
        let name = name.ok_or_else(|| {
            Obstacle::unknown("The node's name is not known, so the cluster is not asked.".into())
        })?;
        let client = Client { host: self.host, connection: &connection };
        let failed = |error| Obstacle::of_call(&connection, &error);
        let api_server = match client.get("/version") {
            Err(ApiError::Refused(403, _)) => None,
            answer => {
                answer.map_err(failed)?["gitVersion"].as_str().and_then(|text| text.parse::<Version>().ok())
            }
        };
        let config = |name: &str, key| {
            let text = client.config(name, key).map_err(failed)?;
            Ok::<_, Obstacle>(text.and_then(|text| {
                Document { name: None, bytes: text.as_bytes() }.parse_as_go().ok()?.into_iter().next()
            }))
        };
        let control_plane = config("kubeadm-config", "ClusterConfiguration")?
            .and_then(|config| config.get("kubernetesVersion")?.text()?.parse::<Version>().ok());
        let kubelet_config = match (config("kubelet-config", "kubelet")?, control_plane) {
            (None, Some(version)) => config(&format!("kubelet-config-{}", version.release), "kubelet")?,
            (found, _) => found,
        };
        let release = api_server.or(control_plane).map_or(Release::NEWEST, |version| version.release);
        let access = NodeAccess { connection, name: name.to_string(), is_admin, release };
        let node = access.read(self.host);
        if is_admin && node.iter().flatten().any(|node| self.is_another_machine(node)) {
            let message = format!(
                "The Node {name} that this kubeconfig reaches has another machine ID than this machine."
            );
            return Err(Obstacle::new(
                Code::NodeIdentity,
                "",
                message,
                "Give a kubeconfig of this node's own cluster.",
            ));
        }
        Ok(Cluster { node, access, api_server, control_plane, kubelet_config })
    }
}

impl Cluster {
    pub fn known_node(&self) -> Option<&NodeObject> {
        self.node.as_ref().ok()?.as_ref()
    }
}
