//! `render --output terraform`. Terraform's data source `external` reads only a flat object of strings.

use std::collections::BTreeMap;
use std::io;

use anstream::adapter::strip_str;
use serde_json::Value as Json;

use super::text;
use crate::commands::Response;
use crate::finding::Severity;
use crate::render::Role;

/// Every key of the response, with JSON text for each value that is not a string.
pub fn flat(response: &Response) -> io::Result<BTreeMap<String, String>> {
    let keys: BTreeMap<String, Json> = serde_json::from_value(serde_json::to_value(response)?)?;
    let mut flat = BTreeMap::new();
    for (key, value) in keys {
        let text = match value {
            Json::String(text) => text,
            other => other.to_string(),
        };
        flat.insert(key, text);
    }
    let join_file = response.rendered.files.iter().find(|file| file.role == Role::JoinConfiguration);
    flat.insert("join_configuration".into(), join_file.map(|file| file.content.clone()).unwrap_or_default());
    flat.insert("warnings".into(), warnings(response)?);
    Ok(flat)
}

/// Terraform shows standard error only after a failure, so a configuration has to show these itself.
fn warnings(response: &Response) -> io::Result<String> {
    let mut warnings = response.findings.clone();
    warnings.retain(|finding| finding.severity == Severity::Warning);
    let mut styled = Vec::new();
    text::findings(&mut styled, &warnings)?;
    Ok(strip_str(String::from_utf8_lossy(&styled).trim_end()).to_string())
}
