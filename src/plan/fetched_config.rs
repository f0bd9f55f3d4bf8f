//! The config.yaml that `kubeadm upgrade node` would write, so that it can be judged before kubeadm runs.

use serde_json::Value as Json;

use crate::catalog::KubeadmDefault;
use crate::document::Value;
use crate::files::paths::INSTANCE_CONFIG;
use crate::files::{FileError, Files};
use crate::node::{self, ConfigFile};
use crate::record::claims;
use crate::resolve::Worker;

/// It has kubeadm's defaults, others' patches and the node's own socket, but nothing of the request.
pub fn fetched_config(cluster: &Value, worker: &Worker, files: &dyn Files) -> Result<Json, FileError> {
    let mut config = cluster.to_json();
    for default in KubeadmDefault::all(worker.target.kubeadm) {
        let path: Vec<String> = default.field.split('.').map(str::to_owned).collect();
        if let Some(value) = default.json()
            && claims::get(&config, &path).is_none_or(|found| found == "")
        {
            claims::set(&mut config, &path, Some(&value));
        }
    }
    let mut overlays = vec![ConfigFile::read(files, INSTANCE_CONFIG)];
    if worker.target.has_patches() {
        overlays.extend(node::patches(files, &worker.paths.patches)?);
    }
    for file in overlays.into_iter().filter(|file| file.path != worker.paths.patch_file()) {
        let fields = file.fields.known()?.map(|fields| fields.to_json()).unwrap_or_default();
        for (path, value) in claims::leaves(&fields) {
            claims::set(&mut config, &path, Some(value).filter(|value| !value.is_null()));
        }
    }
    Ok(config)
}
