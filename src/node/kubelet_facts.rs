//! A joined kubelet's flags and config as host facts. Facts are stored in inventories, so they hold no secret.

use serde_json::Value as Json;

use super::Kubelet;
use crate::files::Seen;
use crate::types::{Token, is_secret_setting};

impl Kubelet {
    pub fn flags_without_secrets(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for argument in &self.arguments {
            if !argument.name.is_empty() && !is_secret(&argument.name, &argument.value.as_str().into()) {
                flags.push(format!("--{}={}", argument.name, argument.value));
            }
        }
        flags
    }

    /// The fields of config.yaml. `None` if it cannot be read.
    pub fn config_without_secrets(&self) -> Option<Json> {
        let Seen::Present(fields) = &self.config.fields else { return None };
        let mut config = fields.to_json();
        config.as_object_mut()?.retain(|name, value| !is_secret(name, value));
        Some(config)
    }
}

fn is_secret(name: &str, value: &Json) -> bool {
    is_secret_setting(name, value) || Token::is_shape_within(value)
}
