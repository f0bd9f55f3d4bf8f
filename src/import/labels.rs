//! Labels that a tool sets through the API server, so that they can include some that would stop a kubelet.

use super::draft::Draft;
use crate::catalog::{Release, needs_administrator};
use crate::document::Value;
use crate::finding::Code;

const OF_KOPS: &str = "kops.k8s.io/";

pub fn read(labels: &Value, path: &str, draft: &mut Draft<'_>) {
    let Some(entries) = labels.entries() else { return draft.option("node_labels", labels, path) };
    for (key, value) in entries {
        let at = value.at(format!("{path}.{key}"));
        // A label with nothing after its colon is an empty one.
        let label = if value.is_null() { value.with_text("") } else { value.clone() }.under(key);
        if key.starts_with(OF_KOPS) {
            draft.leave_out(&at, "it is kops' own label, which a kubelet may not set");
        } else if needs_administrator(key, Release::NEWEST) {
            let message = format!("A kubelet may not set {key}, so it goes in node_admin_labels.");
            draft.report.note(
                Code::RestrictedLabel,
                &at,
                message,
                "Run sync-node with an administrator's kubeconfig.",
            );
            draft.option("node_admin_labels", &label, path);
        } else {
            draft.option("node_labels", &label, path);
        }
    }
}
