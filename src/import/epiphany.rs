//! Epiphany's configuration documents.

use super::draft::Draft;
use super::groups::UNNAMED;
use super::{kind_of, word_at};
use crate::document::Value;

const NODE: &str = "configuration/kubernetes-node";

pub fn group(document: &Value) -> Option<&str> {
    (kind_of(document) == Some(NODE)).then(|| word_at(document, "name").unwrap_or(UNNAMED))
}

/// Whether `kind` is one that holds settings of a worker.
pub fn document(kind: &str, document: &Value, draft: &mut Draft<'_>) -> bool {
    if ![NODE, "configuration/kubernetes-master"].contains(&kind) {
        return false;
    }
    let mut others = Vec::new();
    if let Some(specification) = document.get("specification") {
        settings(specification, "specification", kind == NODE, &mut others, draft);
    }
    draft.pass_over(others.iter().map(String::as_str));
    true
}

fn settings(object: &Value, prefix: &str, is_node: bool, others: &mut Vec<String>, draft: &mut Draft<'_>) {
    for (key, input) in object.entries().into_iter().flatten() {
        let path = format!("{prefix}.{key}");
        match key.as_str() {
            "version" => draft.option("kubernetes_version", input, &path),
            "node_labels" if is_node => draft.option("node_labels", input, &path),
            "enable_controller_attach_detach" => {
                draft.option("enable_controller_attach_detach", input, &path)
            }
            "kubelet_custom_config" => draft.config(input, &path),
            "advanced" => settings(input, &path, is_node, others, draft),
            _ => others.push(path),
        }
    }
}
