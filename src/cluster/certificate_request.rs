//! The request with which a new kubelet asks the cluster for its client certificate.

use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use x509_cert::der::DecodePem;
use x509_cert::request::CertReq;

use super::health::time;
use super::{Client, Obstacle};
use crate::finding::Code;
use crate::system::{ApiError, Identity};
use crate::types::shell_line;

const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests\
    ?fieldSelector=spec.signerName%3Dkubernetes.io%2Fkube-apiserver-client-kubelet";
const REQUESTS_BEFORE_1_19: &str = "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests";

pub struct CertificateRequest {
    name: String,
    node: String,
    state: State,
}

enum State {
    Pending,
    /// This and the next hold the cluster's reason.
    Denied(String),
    SigningFailed(String),
    Approved,
    Issued,
}

impl CertificateRequest {
    /// The newest one for this node since then. kubeadm's roles let a bootstrap token list them all.
    pub fn newest(client: Client<'_>, node: &str, since: SystemTime) -> Result<Option<Self>, ApiError> {
        let list = match client.find(REQUESTS)? {
            Some(list) => list,
            None => client.get(REQUESTS_BEFORE_1_19)?,
        };
        let created = |request: &&Json| time(&request["metadata"]["creationTimestamp"]);
        let requests = list["items"].as_array().into_iter().flatten();
        let newest = requests
            .filter(|request| created(request).is_some_and(|created| created >= since))
            .filter(|request| is_made_with(&client.connection.identity, request) && is_for(node, request))
            .max_by_key(created);
        Ok(newest.map(|request| Self {
            name: request["metadata"]["name"].as_str().unwrap_or_default().to_owned(),
            node: node.to_owned(),
            state: State::of(&request["status"]),
        }))
    }

    /// What to tell the operator while the kubelet still waits. `None` unless the request needs approval.
    pub fn call_for_approval(&self) -> Option<String> {
        let State::Pending = self.state else { return None };
        let approve = shell_line(["kubectl", "certificate", "approve", &self.name]);
        Some(format!(
            "approval of the certificate request of {}. An administrator can run `{approve}`",
            self.node
        ))
    }

    /// Why the kubelet got no certificate, once the join is over. `None` if it was issued.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let request = format!("the certificate request {} of the node {}", self.name, self.node);
        let describe = shell_line(["kubectl", "describe", "csr", &self.name]);
        let (code, message, help) = match &self.state {
            State::Issued => return None,
            State::Pending => (
                Code::CertificatePending,
                format!("Nobody has approved {request}."),
                "The next join makes a new request, and names it while it waits. Approve that one with \
                `kubectl certificate approve NAME`. If the cluster should approve by itself, check that the \
                controller manager runs, and that the ClusterRoleBinding kubeadm:node-autoapprove-bootstrap exists."
                    .to_owned(),
            ),
            State::Denied(reason) => (
                Code::JoinFailed,
                format!("The cluster has denied {request}: {reason}."),
                format!("`{describe}` shows the request. Have whoever approves nodes in this cluster admit this one."),
            ),
            State::SigningFailed(reason) => (
                Code::JoinFailed,
                format!("The cluster has approved {request}, but could not sign it: {reason}."),
                format!("`{describe}` and the controller manager's log say more."),
            ),
            State::Approved => (
                Code::JoinFailed,
                format!("The cluster has approved {request}, but nothing has issued the certificate."),
                "Check that the controller manager runs, and has the CA's key as --cluster-signing-key-file. \
                A cluster with an external CA needs a signer of its own."
                    .to_owned(),
            ),
        };
        Some(Obstacle::new(code, "", message, &help))
    }
}

impl State {
    fn of(status: &Json) -> Self {
        let reason_for = |kind: &str| {
            let condition = status["conditions"].as_array()?.iter().find(|found| found["type"] == kind)?;
            let words = condition["message"].as_str().or(condition["reason"].as_str());
            Some(words.unwrap_or("it gives no reason").trim_end_matches('.').to_owned())
        };
        if status["certificate"].is_string() {
            Self::Issued
        } else if let Some(reason) = reason_for("Denied") {
            Self::Denied(reason)
        } else if let Some(reason) = reason_for("Failed") {
            Self::SigningFailed(reason)
        } else if reason_for("Approved").is_some() {
            Self::Approved
        } else {
            Self::Pending
        }
    }
}

/// The holder of any token can ask in this node's name, and nobody should be told to approve that.
fn is_made_with(identity: &Identity, request: &Json) -> bool {
    let user = request["spec"]["username"].as_str().unwrap_or_default();
    match (identity, user.strip_prefix("system:bootstrap:")) {
        (Identity::Token(token), Some(id)) => token.split('.').next() == Some(id),
        // A discovery file can have credentials of another kind.
        (Identity::Certificate { .. }, None) => true,
        _ => false,
    }
}

fn is_for(node: &str, request: &Json) -> bool {
    let pem = BASE64_STANDARD.decode(request["spec"]["request"].as_str().unwrap_or_default());
    let Ok(parsed) = CertReq::from_pem(pem.unwrap_or_default()) else { return false };
    parsed.info.subject.to_string().split(',').any(|part| part.strip_prefix("CN=system:node:") == Some(node))
}
