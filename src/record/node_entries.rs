//! Labels and taints of a Node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeEntries {
    pub labels: BTreeMap<String, String>,
    /// The value of each, by `key:Effect`, which is what tells taints apart.
    pub taints: BTreeMap<String, String>,
}
