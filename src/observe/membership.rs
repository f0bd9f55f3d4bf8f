//! Finds out whether the node belongs to a cluster. A request has no say in it.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::files::paths::{
    self, BOOTSTRAP_KUBECONFIG, CA_CERTIFICATE, CA_KEY, JOIN_MARKER, KUBECONFIG, STATIC_PODS,
};
use crate::files::{FileError, Files};
use crate::node::{Credentials, JoinState, Kubeconfig, Membership};
use crate::request::Request;

const CONTROL_PLANE_PODS: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"];

pub fn read(files: &dyn Files, request: &Request) -> JoinState {
    let ca_certificate = request.ca_cert_path.as_ref().map_or(CA_CERTIFICATE, |path| &path.value);
    known(files, ca_certificate)
        .unwrap_or_else(|error| JoinState { error: Some(error), ..JoinState::default() })
}

fn known(files: &dyn Files, ca_certificate: &str) -> Result<JoinState, FileError> {
    let (credentials, has_marker) = (credentials(files)?, files.exists(JOIN_MARKER)?);
    let of_join = [KUBECONFIG, BOOTSTRAP_KUBECONFIG, ca_certificate];
    let (found, of_control_plane) = (existing(files, &of_join)?, control_plane(files, ca_certificate)?);
    let (membership, evidence) = match credentials {
        _ if !of_control_plane.is_empty() => (Membership::ControlPlane, of_control_plane),
        Some(_) if !has_marker => (Membership::Worker, Vec::new()),
        _ if has_marker || !found.is_empty() => (Membership::Interrupted, found),
        _ => (Membership::Bare, Vec::new()),
    };
    // A bare node has none of them yet, but its caller needs the list if the join then fails.
    let may_delete = matches!(membership, Membership::Bare | Membership::Interrupted);
    let leftovers = if may_delete { of_join.map(str::to_owned).into() } else { Vec::new() };
    Ok(JoinState { membership, credentials, evidence, error: None, has_marker, leftovers })
}

fn existing(files: &dyn Files, paths: &[&str]) -> Result<Vec<String>, FileError> {
    let found = paths.iter().map(|path| Ok(files.exists(path)?.then(|| (*path).to_owned())));
    found.filter_map(Result::transpose).collect()
}

fn control_plane(files: &dyn Files, ca_certificate: &str) -> Result<Vec<String>, FileError> {
    let is_own = |path: &String| {
        CONTROL_PLANE_PODS.iter().any(|pod| paths::file_name(path).split('.').next() == Some(pod))
    };
    let key_beside = format!("{}.key", ca_certificate.trim_end_matches(".crt"));
    let mut found = existing(files, &[CA_KEY, &key_beside])?;
    found.dedup();
    found.extend(files.list(STATIC_PODS)?.into_iter().filter(is_own));
    Ok(found)
}

/// A failed join often leaves a kubelet.conf that names a certificate which was never issued.
fn credentials(files: &dyn Files) -> Result<Option<Credentials>, FileError> {
    let Some(config) = Kubeconfig::read(files, KUBECONFIG).known()? else { return Ok(None) };
    for user in config.users() {
        if let Some(data) = user.client_certificate_data.as_ref().filter(|data| !data.is_empty()) {
            let pem =
                BASE64_STANDARD.decode(data.trim()).map(|pem| String::from_utf8_lossy(&pem).into_owned());
            return Ok(Some(Credentials { certificate: pem.ok() }));
        }
        if let Some(path) = user.client_certificate.as_ref().filter(|path| !path.is_empty()) {
            let path = paths::absolute(path, paths::parent(KUBECONFIG));
            match files.lossy_text(&path).known()? {
                Some(pem) if pem.trim().is_empty() => {
                    return Err(FileError::content(
                        &path,
                        1,
                        format!("the certificate that {KUBECONFIG} names is empty"),
                    ));
                }
                Some(pem) => return Ok(Some(Credentials { certificate: Some(pem) })),
                None => {}
            }
        }
    }
    Ok(config.users().any(|user| user.has_other_credentials()).then_some(Credentials { certificate: None }))
}
