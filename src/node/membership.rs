//! Whether a node belongs to a cluster, which decides what kubejoin may do to it.

use serde::Serialize;
use x509_cert::time::Time;

use crate::files::FileError;
use crate::types::certificates;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Membership {
    /// Nothing of a join or of a control plane.
    Bare,
    /// A join that was not seen to end, or what a failed one leaves.
    Interrupted,
    Worker,
    ControlPlane,
    /// A file that decides it cannot be read.
    #[default]
    Unknown,
}

#[derive(Clone, Default)]
pub struct JoinState {
    pub membership: Membership,
    pub credentials: Option<Credentials>,
    /// The files that show an interrupted join, or a control plane.
    pub evidence: Vec<String>,
    /// Why the membership is unknown.
    pub error: Option<FileError>,
    pub has_marker: bool,
    /// What may be deleted so that a join can be tried again. Empty where nothing may be.
    pub leftovers: Vec<String>,
    /// What the kubelet of an earlier join left, and the next one would take for its own.
    pub kubelet_leftovers: Vec<String>,
}

/// Both are `None` where the kubelet signs in by a token or a program.
#[derive(Clone, Default)]
pub struct Credentials {
    name: Option<String>,
    expiry: Option<Time>,
}

impl Credentials {
    pub fn of_certificate(pem: &str) -> Self {
        let Some(Some(certificate)) = certificates(pem).next() else { return Self::default() };
        let subject = certificate.tbs_certificate().subject().to_string();
        Self {
            name: subject.split(',').find_map(|part| part.strip_prefix("CN=system:node:")).map(str::to_owned),
            expiry: Some(certificate.tbs_certificate().validity().not_after),
        }
    }
}

impl JoinState {
    /// When the node's certificate expires.
    pub fn expiry(&self) -> Option<Time> {
        self.credentials.as_ref()?.expiry
    }

    /// The name that the node's certificate was issued to.
    pub fn certified_name(&self) -> Option<String> {
        self.credentials.as_ref()?.name.clone()
    }
}
