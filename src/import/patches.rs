//! kubeadm's patches for the kubelet's config.

use super::draft::Draft;
use crate::document::{Content, Value};

/// A patch's target, and how the name of its file begins.
pub const TARGET: &str = "kubeletconfiguration";

/// Reads a merge patch, which is a map of fields, or a JSON patch, which is a list of operations.
pub fn read(patch: &Value, path: &str, draft: &mut Draft<'_>) {
    let Content::List(operations) = &patch.content else { return draft.config(patch, path) };
    for operation in operations {
        match fields_set_by(operation) {
            Some(fields) => draft.config(&fields, path),
            None => draft.leave_out(
                &operation.at(format!("An operation in {path}")),
                "its result depends on the cluster's kubelet config",
            ),
        }
    }
}

fn fields_set_by(operation: &Value) -> Option<Value> {
    const DEEPEST_FIELD: usize = 8;
    let keys: Vec<&str> = operation.get("path")?.word()?.split('/').skip(1).collect();
    let is_in_list = keys.iter().any(|key| *key == "-" || key.parse::<usize>().is_ok());
    let sets_value = matches!(operation.get("op")?.word()?, "add" | "replace");
    if is_in_list || !sets_value || keys.len() > DEEPEST_FIELD {
        return None;
    }
    let nest = |inner: Value, key: &&str| inner.under(&key.replace("~1", "/").replace("~0", "~"));
    Some(keys.iter().rev().fold(operation.get("value")?.clone(), nest))
}
