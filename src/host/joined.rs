//! Whether the node has joined a cluster.

use serde::Deserialize;

use super::{IoFailure, Root};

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
    let bytes = root.read_bytes(&format!("{FOLDER}/kubelet.conf"))?.unwrap_or_default();
    let users = serde_yaml::from_slice::<Kubeconfig>(&bytes).map(|config| config.users).unwrap_or_default();
    for user in users.into_iter().filter_map(|named| named.user) {
        if user.client_certificate_data.is_some_and(|data| !data.is_empty()) {
            return Ok(true);
        }
        if let Some(path) = user.client_certificate.filter(|path| !path.is_empty()) {
            let path = if path.starts_with('/') { path } else { format!("{FOLDER}/{path}") };
            if root.read_bytes(&path)?.is_some_and(|certificate| !certificate.is_empty()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
