//! The JSON Schemas of the request and of the response.

mod kubelet;
mod patterns;
mod request;
mod response;

pub use request::schema;
pub use response::response_schema;

use serde_json::{Value as Json, json};

fn extend(schema: &mut Json, more: Json) {
    if let (Json::Object(schema), Json::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}

/// Null removes what an earlier layer gave, so it is always a choice.
fn or_null(choices: &[&str]) -> Json {
    choices.iter().map(|choice| Json::from(*choice)).chain([Json::Null]).collect()
}

fn map(entries: impl Iterator<Item = (&'static str, Json)>) -> Json {
    Json::Object(entries.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn closed(properties: impl Iterator<Item = (&'static str, Json)>) -> Json {
    json!({"properties": map(properties), "additionalProperties": false})
}
