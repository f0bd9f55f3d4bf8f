//! A field that left the request, and got the cluster's value instead of the one that it had replaced.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Keys, claims};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ClusterValue {
    pub path: Keys,
    /// `None` where the field is not set.
    pub before: Option<Json>,
    pub after: Option<Json>,
}

impl ClusterValue {
    /// A value that someone has changed since stays.
    pub fn undo(&self, config: &mut Json) {
        if claims::get(config, &self.path) == self.after.as_ref() {
            claims::set(config, &self.path, self.before.as_ref());
        }
    }
}
