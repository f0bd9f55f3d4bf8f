//! The kubelet's config.yaml as it would be without hand edits, so that those can be told from the cluster's changes.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UneditedConfig {
    pub fields: Json,
    /// False while it is only the cluster's config, and the file may have an older one.
    pub is_certain: bool,
}

impl UneditedConfig {
    pub fn written_by_kubeadm(fields: Json) -> Self {
        Self { fields, is_certain: true }
    }
}
