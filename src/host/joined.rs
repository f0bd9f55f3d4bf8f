//! Whether the node has joined a cluster.

use serde::Deserialize;

use super::{IoFailure, Root};
use crate::types::certificates;

pub const KUBECONFIG: &str = "/etc/kubernetes/kubelet.conf";
pub const CA_CERTIFICATE: &str = "/etc/kubernetes/pki/ca.crt";
const FOLDER: &str = "/etc/kubernetes";

#[derive(Deserialize)]
struct Kubeconfig {
    users: Vec<NamedUser>,
}

#[derive(Deserialize)]
struct NamedUser {
    user: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct User {
    client_certificate: Option<String>,
    client_certificate_data: Option<String>,
}

/// Whether kubelet.conf names or embeds a client certificate. A failed join often leaves the file without one.
pub fn is_joined(root: &Root) -> Result<bool, IoFailure> {
    Ok(client_certificate(root)?.is_some())
}

/// The name that the node's certificate was issued to.
pub fn certified_name(root: &Root) -> Option<String> {
    let pem = client_certificate(root).ok()??;
    let subject = certificates(&pem).next()??.tbs_certificate().subject().to_string();
    subject.split(',').find_map(|part| part.strip_prefix("CN=system:node:")).map(str::to_owned)
}

/// As PEM, or as base64 where it is embedded.
fn client_certificate(root: &Root) -> Result<Option<String>, IoFailure> {
    let bytes = root.read_bytes(KUBECONFIG)?.unwrap_or_default();
    let users = serde_yaml::from_slice::<Kubeconfig>(&bytes).map(|config| config.users).unwrap_or_default();
    for user in users.into_iter().filter_map(|named| named.user) {
        if let Some(data) = user.client_certificate_data.filter(|data| !data.is_empty()) {
            return Ok(Some(data));
        }
        if let Some(path) = user.client_certificate.filter(|path| !path.is_empty()) {
            let path = if path.starts_with('/') { path } else { format!("{FOLDER}/{path}") };
            if let Some(pem) = root.read_bytes(&path)?.filter(|pem| !pem.is_empty()) {
                return Ok(Some(String::from_utf8_lossy(&pem).into_owned()));
            }
        }
    }
    Ok(None)
}
