//! The forms of `node_extra_taints` and `node_startup_taints`.

use crate::document::{Content, Map, Value};
use crate::finding::{Given, Report};
use crate::types::{Invalid, Taint, quoted};

pub fn read(input: &Value, option: &str, report: &mut Report) -> Vec<Given<Taint>> {
    let mut found = Vec::new();
    match input.entries().filter(|_| !is_one_taint(input)) {
        Some(entries) => {
            for (key, entry) in entries {
                found.extend(
                    entry.items().iter().map(|item| (format!("{option}.{key}"), Some(key.as_str()), item)),
                );
            }
        }
        None => found.extend(
            input.items().iter().enumerate().map(|(at, item)| (format!("{option}[{at}]"), None, item)),
        ),
    }
    let mut taints = Vec::new();
    for (path, key, item) in found {
        for taint in parse(item, key) {
            match taint {
                Ok(taint) => taints.push(item.given(&path, taint)),
                Err(invalid) => report.invalid_option(&item.at(&path), invalid),
            }
        }
    }
    taints
}

impl Value {
    /// The taints that this value gives, in any form of the option.
    pub fn taints(&self, report: &mut Report) -> Vec<Taint> {
        read(self, "node_extra_taints", report).into_iter().map(|taint| taint.value).collect()
    }
}

/// A list of taints as a map, so that a later layer can change or remove one by its key.
pub fn by_key(list: &[Value]) -> Map {
    let mut entries = Map::new();
    for item in list {
        let key = parse(item, None).into_iter().flatten().next().unwrap_or_default().key;
        if let Content::List(same_key) =
            &mut entries.entry(key).or_insert_with(|| item.with(Content::List(Vec::new()))).content
        {
            same_key.push(item.clone());
        }
    }
    // A lone taint stays a map, into which a later layer can merge.
    for entry in entries.values_mut() {
        if let [only] = entry.items() {
            *entry = only.clone();
        }
    }
    entries
}

fn is_one_taint(input: &Value) -> bool {
    input.get("key").is_some() && input.get("effect").is_some()
}

fn parse(item: &Value, key: Option<&str>) -> Vec<Result<Taint, Invalid>> {
    match item.text() {
        Some(text) => text
            .split(',')
            .filter(|part| !part.trim().is_empty())
            .map(|part| from_text(part.trim(), key))
            .collect(),
        None => vec![from_map(item, key)],
    }
}

/// Under a map's key, the text may leave the key out: `value:Effect`, or just `Effect`.
fn from_text(text: &str, key: Option<&str>) -> Result<Taint, Invalid> {
    let (start, effect) = text.rsplit_once(':').unwrap_or(("", text));
    match key {
        Some(key) if start != key && !start.contains(['=', '/']) => Ok(Taint::new(key, start, effect)),
        _ => text.parse(),
    }
}

fn from_map(item: &Value, key: Option<&str>) -> Result<Taint, Invalid> {
    const FORM: &str = "Write key=value:Effect, or a map with key, value and effect.";
    let entries =
        item.entries().ok_or_else(|| Invalid::new(format!("{} is not a taint.", item.describe()), FORM))?;
    for (name, part) in entries {
        // `operator` belongs to tolerations, but puppetlabs-kubernetes' users write it here.
        if !["key", "value", "effect", "operator"].contains(&name.as_str()) {
            return Err(Invalid::new(format!("A taint has no {}.", quoted(name)), FORM));
        }
        if part.text().is_none() && !part.is_null() {
            return Err(Invalid::new(format!("A taint's {name} is text, not {}.", part.describe()), FORM));
        }
    }
    let part = |name| item.get(name).and_then(Value::text);
    Ok(Taint::new(
        part("key").or(key).unwrap_or(""),
        part("value").unwrap_or(""),
        part("effect").unwrap_or(""),
    ))
}
