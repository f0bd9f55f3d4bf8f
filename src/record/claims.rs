//! Which values in a shared file are kubejoin's, and what each replaced. Flags and config are both
//! seen as trees, so one set of rules serves both.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::settings::same_setting;

/// The keys that lead to a value.
pub type Keys = Vec<String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub path: Keys,
    /// One value, or during a change both the old and the new.
    pub values: Vec<Json>,
    pub replaced: Replaced,
    /// Whether what it replaced was the cluster's value, where that was known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was_clusters: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replaced {
    Nothing,
    /// kubeadm merged the value in during the join, and kept no copy of what was there.
    Unknown,
    Value(Json),
}

impl Claim {
    pub fn new(path: Keys, value: &Json, replaced: Replaced) -> Self {
        Self { path, values: vec![value.clone()], replaced, was_clusters: None }
    }

    /// A value that someone else has changed since, as an upgrade does, is theirs.
    pub fn holds_in(&self, tree: &Json) -> bool {
        self.values.iter().any(|value| holds(tree, &self.path, value))
    }
}

impl Replaced {
    pub fn of(found: Option<&Json>) -> Self {
        found.cloned().map_or(Self::Nothing, Self::Value)
    }
}

/// Claims that hold whichever of the two the file is found to have.
pub fn either(old: &[Claim], new: &[Claim]) -> Vec<Claim> {
    let mut old = by_path(old);
    let with_older = |claim: &Claim| {
        let older = old.remove(&claim.path).into_iter().flat_map(|older| &older.values);
        let more = older.filter(|value| !claim.values.contains(value));
        Claim { values: claim.values.iter().chain(more).cloned().collect(), ..claim.clone() }
    };
    let both: Vec<Claim> = new.iter().map(with_older).collect();
    both.into_iter().chain(old.into_values().cloned()).collect()
}

pub fn by_path(claims: &[Claim]) -> BTreeMap<&Keys, &Claim> {
    claims.iter().map(|claim| (&claim.path, claim)).collect()
}

/// Whether the kubelet reads what `tree` has at `path` as `value`.
pub fn holds(tree: &Json, path: &[String], value: &Json) -> bool {
    get(tree, path).is_some_and(|found| same_setting(&path.join("."), found, value))
}

/// Every value that is not itself a map with keys.
pub fn leaves(tree: &Json) -> Vec<(Keys, &Json)> {
    let mut found = Vec::new();
    for (key, value) in tree.as_object().into_iter().flatten() {
        let below = leaves(value);
        if below.is_empty() {
            found.push((vec![key.clone()], value));
        }
        found.extend(below.into_iter().map(|(path, leaf)| ([vec![key.clone()], path].concat(), leaf)));
    }
    found
}

pub fn get<'a>(tree: &'a Json, path: &[String]) -> Option<&'a Json> {
    path.iter().try_fold(tree, |parent, key| parent.get(key)).filter(|value| !value.is_null())
}

/// Sets a value, or with `None` removes it. A map goes with its last key, since an empty one is a setting too.
pub fn set(tree: &mut Json, path: &[String], value: Option<&Json>) {
    let Some((key, rest)) = path.split_first() else { return };
    if value.is_some() && !tree.is_object() {
        *tree = Json::Object(serde_json::Map::new());
    }
    let Some(entries) = tree.as_object_mut() else { return };
    match (value, entries.get_mut(key)) {
        (Some(value), _) if rest.is_empty() => drop(entries.insert(key.clone(), value.clone())),
        (Some(_), _) => set(entries.entry(key).or_insert(Json::Null), rest, value),
        (None, Some(child)) if !rest.is_empty() => {
            set(child, rest, None);
            if child.as_object().is_some_and(serde_json::Map::is_empty) {
                entries.remove(key);
            }
        }
        (None, _) => drop(entries.remove(key)),
    }
}

/// The tree with each known replacement undone, and the claims that held in it.
pub fn undo(tree: &Json, claims: &[Claim]) -> (Json, Vec<Claim>) {
    let held: Vec<Claim> = claims.iter().filter(|claim| claim.holds_in(tree)).cloned().collect();
    let mut others = tree.clone();
    for claim in &held {
        match &claim.replaced {
            Replaced::Nothing => set(&mut others, &claim.path, None),
            Replaced::Value(value) => set(&mut others, &claim.path, Some(value)),
            Replaced::Unknown => {}
        }
    }
    (others, held)
}
