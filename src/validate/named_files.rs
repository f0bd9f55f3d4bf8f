//! Files that a setting names.

use crate::catalog::{field, flag};
use crate::finding::{Code, Place, Report};
use crate::node::paths::CA_CERTIFICATE;
use crate::node::{FileError, Files};
use crate::resolve::Worker;

/// Only a warning, since another task may put the file there before the kubelet starts.
pub fn check(worker: &Worker, files: &dyn Files, report: &mut Report) -> Result<(), FileError> {
    const NEEDED: [&str; 6] = [
        field::AUTHENTICATION_X509_CLIENT_CA_FILE,
        field::TLS_CERT_FILE,
        field::TLS_PRIVATE_KEY_FILE,
        flag::CLOUD_CONFIG,
        flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG,
        flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR,
    ];
    let settings = NEEDED.iter().filter_map(|name| worker.settings.get(*name));
    let discovery = worker.join.as_ref().and_then(|join| join.trust.file.as_deref());
    let paths = settings.filter_map(|setting| Some((setting.value.as_str()?, setting.at.clone())));
    for (path, at) in paths.chain(discovery.map(|path| (path, Place::option("discovery_file")))) {
        let comes_with_join = worker
            .join
            .as_ref()
            .is_some_and(|join| path == join.ca_cert_path.as_deref().unwrap_or(CA_CERTIFICATE));
        if path.starts_with('/') && !comes_with_join && !files.exists(path)? {
            let message = format!("The node has no {path}, and without it the join or the kubelet fails.");
            report.warn(Code::MissingFile, &at, message, "Put it there before the join or the next restart.");
        }
    }
    Ok(())
}
