//! Kubelet settings. A field and its flag are one setting, however it was given.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::Value as Json;

use crate::catalog::{FIELDS, FLAGS, Field, FieldKind, FlagSyntax, field, flag, rows};
use crate::document::{same_by, same_value};
use crate::finding::{Code, Place, Report};
use crate::types::{Duration, Quantity, quoted};

/// Settings by name: a field's dotted path, or `--flag` for a flag that has no field.
#[derive(Clone, Default)]
pub struct Settings(BTreeMap<String, Setting>);

#[derive(Clone)]
pub struct Setting {
    /// Typed as the config file has it.
    pub value: Json,
    pub at: Place,
    /// Where each key of a map was given.
    pub keys_at: BTreeMap<String, Place>,
    /// Whether it travels on the command line.
    pub as_flag: bool,
    /// Whether it travels in a patch or drop-in. Both hold when it was given both ways.
    pub as_field: bool,
    /// The keys of a map that the kubelet has without the request, and that the flag carries along.
    pub kept: serde_json::Map<String, Json>,
}

impl Setting {
    pub fn field(value: Json, at: Place) -> Self {
        Self {
            value,
            at,
            keys_at: BTreeMap::new(),
            as_flag: false,
            as_field: true,
            kept: serde_json::Map::new(),
        }
    }

    pub fn flag(value: Json, at: Place) -> Self {
        Self { as_flag: true, as_field: false, ..Self::field(value, at) }
    }

    /// The value that its flag is given.
    pub fn flag_value(&self) -> Json {
        let mut value = self.value.clone();
        if let Some(entries) = value.as_object_mut() {
            entries.extend(self.kept.clone());
        }
        value
    }

    pub fn place_of(&self, key: &str) -> &Place {
        self.keys_at.get(key).unwrap_or(&self.at)
    }

    /// A map's keys and values, each with its place. Anything else has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Json, &Place)> {
        self.value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value, self.place_of(key)))
    }
}

impl Settings {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds a setting, or merges it with what another place gave. Two different values are an error.
    pub fn add(&mut self, name: &str, new: Setting, report: &mut Report) {
        let known = match self.0.entry(name.to_owned()) {
            Entry::Vacant(vacant) => {
                vacant.insert(new);
                return;
            }
            Entry::Occupied(known) => known.into_mut(),
        };
        known.as_flag |= new.as_flag;
        known.as_field |= new.as_field;
        if !(known.value.is_object() && new.value.is_object()) {
            return require_same(name, (&known.value, &known.at), (&new.value, &new.at), report);
        }
        for (key, value, at) in new.entries() {
            match known.value.get(key) {
                Some(first) => {
                    require_same(&format!("{name}.{key}"), (first, known.place_of(key)), (value, at), report)
                }
                None => {
                    known.value[key] = value.clone();
                    known.keys_at.insert(key.to_owned(), at.clone());
                }
            }
        }
    }

    /// Lays `later` over these settings as the kubelet does with a drop-in: maps merge, the rest replaces.
    pub fn overlay(&mut self, later: Self) {
        for (name, mut setting) in later.0 {
            if let (Some(earlier), Some(entries)) = (self.0.get(&name), setting.value.as_object_mut()) {
                for (key, value, at) in earlier.entries() {
                    if !entries.contains_key(key) {
                        entries.insert(key.to_owned(), value.clone());
                        setting.keys_at.insert(key.to_owned(), at.clone());
                    }
                }
            }
            self.0.insert(name, setting);
        }
    }

    /// Every value in the nested maps of a KubeletConfiguration.
    pub fn as_config(&self) -> Json {
        Self::nested(self.iter().map(|(name, setting)| (name.as_str(), &setting.value)))
    }

    /// The fields as the nested maps of a KubeletConfiguration.
    pub fn nested<'a>(fields: impl Iterator<Item = (&'a str, &'a Json)>) -> Json {
        let mut config = Json::Object(serde_json::Map::new());
        for (name, value) in fields {
            let slot = name.split('.').fold(&mut config, |parent, key| {
                if !parent.is_object() {
                    *parent = Json::Null;
                }
                &mut parent[key]
            });
            *slot = value.clone();
        }
        config
    }
}

impl std::ops::Deref for Settings {
    type Target = BTreeMap<String, Setting>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Settings {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub fn require_same(name: &str, first: (&Json, &Place), second: (&Json, &Place), report: &mut Report) {
    if !same_setting(name, first.0, second.0) {
        let said = |(value, at): (&Json, &Place)| format!("{} in {at}", quoted(&text_of(value)));
        let message = format!("{name} has two values: {} and {}.", said(first), said(second));
        report
            .error(Code::Conflict, second.1, message, "Give it in one place, or with one value.")
            .about(name);
    }
}

/// A string's own text, or any other value's JSON.
pub fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Like `same_value`, but `60s` and `1m` are equal too.
pub fn same_durations(one: &Json, other: &Json) -> bool {
    let duration = |value: &Json| value.as_i64().map(Duration).or_else(|| value.as_str()?.parse().ok());
    same_by(one, other, &|one, other| duration(one).is_some_and(|one| Some(one) == duration(other)))
}

/// Whether the kubelet reads both the same. `name` is a field or a flag, with or without a key after it.
pub fn same_setting(name: &str, one: &Json, other: &Json) -> bool {
    same_value(one, other) || takes_durations(name) && same_durations(one, other)
}

fn takes_durations(name: &str) -> bool {
    let first = name.trim_start_matches('-').split('.').next().unwrap_or(name);
    let is_duration = |field: &Field| {
        matches!(field.kind, FieldKind::Duration | FieldKind::Nanoseconds | FieldKind::DurationOrNanoseconds)
    };
    [field::EVICTION_SOFT_GRACE_PERIOD, flag::bare(flag::EVICTION_SOFT_GRACE_PERIOD)].contains(&first)
        || rows(FIELDS, name).iter().any(is_duration)
        || rows(FLAGS, first).iter().any(|flag| flag.syntax == FlagSyntax::Duration)
}

/// Whether a setting has the zero of its Go type. The text "0" is that only for an amount.
pub fn is_zero(name: &str, value: &Json) -> bool {
    let text = value.as_str().unwrap_or_default();
    is_empty(value)
        || text.starts_with(['0', '-', '+', '.'])
            && rows(FIELDS, name).iter().any(|field| match field.kind {
                FieldKind::Duration | FieldKind::DurationOrNanoseconds => text.parse() == Ok(Duration(0)),
                FieldKind::Quantity => text.parse() == Ok(Quantity(0.0)),
                _ => false,
            })
}

/// Whether this is null, false, zero, or has nothing in it.
pub fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(value) => !value,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
    }
}
