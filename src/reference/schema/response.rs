//! The response's JSON Schema. It is written as YAML, to be read and reviewed as a document.

use serde_json::Value as Json;

pub fn response_schema() -> Result<Json, serde_yaml::Error> {
    serde_yaml::from_str(include_str!("response.yaml"))
}
