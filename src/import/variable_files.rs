//! Several files of Ansible's variables or of Hiera's data. In both tools a value replaces another one whole.

use std::collections::BTreeSet;

use super::draft::Draft;
use crate::document::{Map, Value};

pub struct VariableFiles<'a>(Vec<&'a Value>);

impl<'a> VariableFiles<'a> {
    pub fn among(objects: &[&'a Value], is_one: fn(&Value) -> bool) -> Self {
        Self(objects.iter().copied().filter(|object| is_one(object)).collect())
    }

    /// The variables of all the files, if `file` is the last of them.
    pub fn merged_at(&self, file: &Value, draft: &mut Draft<'_>) -> Option<Map> {
        if !self.0.last().is_some_and(|last| std::ptr::eq(*last, file)) {
            return None;
        }
        let mut merged = Map::new();
        for (name, input) in self.0.iter().filter_map(|file| file.entries()).flatten() {
            if let Some(earlier) = merged.insert(name.clone(), input.clone())
                && has_more_than(&earlier, input)
            {
                let at = earlier.at(format!("One value of {name}"));
                draft.leave_out(&at, "a later file replaces the whole of it");
            }
        }
        merged.retain(|_, input| !input.is_null());
        Some(merged)
    }
}

/// Whether a map or a list has a key or an item that a later one lacks.
fn has_more_than(earlier: &Value, later: &Value) -> bool {
    if let Some(entries) = earlier.entries() {
        return entries.keys().any(|key| later.get(key).is_none());
    }
    if earlier.text().is_some() || earlier.is_null() {
        return false;
    }
    let later: BTreeSet<String> = later.items().iter().map(|item| item.to_json().to_string()).collect();
    earlier.items().iter().any(|item| !later.contains(&item.to_json().to_string()))
}
