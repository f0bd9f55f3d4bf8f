//! The options that only the Node object has a use for.

use std::collections::BTreeSet;

use super::reader::OptionReader;
use super::taints;
use crate::finding::{Code, Given};
use crate::types::{Invalid, Taint, check_label_key, check_label_value};

/// All that the node registers with, and the `key:Effect` of those that are only for its start.
pub fn all_taints(read: &mut OptionReader<'_>) -> (Vec<Given<Taint>>, BTreeSet<String>) {
    let [kept, startup] = ["node_extra_taints", "node_startup_taints"].map(|option| {
        read.value(option).map(|input| taints::read(&input, option, read.report)).unwrap_or_default()
    });
    let keys: BTreeSet<String> = startup.iter().map(|taint| taint.value.identity()).collect();
    for taint in kept.iter().filter(|taint| keys.contains(&taint.value.identity())) {
        let message = format!("The taint {} is in node_startup_taints too.", taint.value.identity());
        read.report.error(Code::Conflict, &taint.at, message, "Keep one of them.");
    }
    ([kept, startup].concat(), keys)
}

pub fn admin_labels(read: &mut OptionReader<'_>) -> Vec<Given<(String, String)>> {
    const OPTION: &str = "node_admin_labels";
    let input = read.map(OPTION);
    let mut labels = Vec::new();
    for (key, entry) in
        input.iter().filter_map(|input| input.entries()).flatten().filter(|(_, entry)| !entry.is_null())
    {
        let at = entry.at(format!("{OPTION}.{key}"));
        let not_text = || {
            Invalid::new(
                format!("A label's value is text, not {}.", entry.describe()),
                "Give text, which may be empty.",
            )
        };
        let checked = entry.text().ok_or_else(not_text).and_then(|value| {
            check_label_key(key).and(check_label_value(value)).map(|()| (key.clone(), value.to_owned()))
        });
        labels.extend(read.accept(&at, checked).map(|value| Given { value, at }));
    }
    labels
}
