//! The parts of the request's schema that list a release's kubelet fields, flags and feature gates.

use serde_json::{Value as Json, json};

use super::{closed, extend, or_null, patterns};
use crate::catalog::{
    FLAGS, Field, FieldKind, FlagSyntax, GATES, Range, Release, Vocabulary, current, field, meanings,
};
use crate::settings::Settings;

pub fn config(release: Release) -> Json {
    let mut config = object("", release);
    for (key, value) in Settings::HEADER {
        let description = "Marks the map as a KubeletConfiguration, and may be left out.";
        config["properties"][key] = json!({"const": value, "description": description});
    }
    config
}

pub fn flags(release: Release) -> Json {
    closed(current(FLAGS, release).map(|flag| {
        let mut schema = match flag.syntax {
            FlagSyntax::Duration => patterns::duration(),
            FlagSyntax::Quantity => patterns::quantity(),
            _ => json!({}),
        };
        schema["description"] =
            description(flag.field.and_then(meanings::of_field), flag.syntax.description());
        (flag.name, schema)
    }))
}

pub fn gates(release: Release) -> Json {
    closed(current(GATES, release).map(|gate| match gate.locked {
        true => (gate.name, json!({"enum": [gate.default, null], "description": "Locked."})),
        false => (gate.name, json!({"type": ["boolean", "null"], "default": gate.default})),
    }))
}

fn description(meaning: Option<&str>, form: &str) -> Json {
    match meaning {
        Some(meaning) => format!("{meaning} It takes {form}.").into(),
        None => format!("It takes {form}.").into(),
    }
}

fn object(prefix: &str, release: Release) -> Json {
    closed(Field::below(prefix).filter(|row| row.releases.contains(release)).map(|row| {
        let mut schema = value(row, row.kind, release);
        schema["description"] = description(meanings::of_field(row.path), row.kind.description());
        (row.key(), schema)
    }))
}

/// `kind` is the field's own, or that of an item in its list.
fn value(row: &Field, kind: FieldKind, release: Release) -> Json {
    let (mut types, details) = match (kind, kind.item(), kind.entry()) {
        (FieldKind::Object, ..) => (vec!["object"], object(&format!("{}.", row.path), release)),
        (FieldKind::ObjectList, ..) => {
            (vec!["array"], json!({"items": object(&format!("{}[].", row.path), release)}))
        }
        (FieldKind::BoolMap, ..) => (vec!["object"], gates(release)),
        (_, Some(item), _) => (vec!["array"], json!({"items": list_item(row, item, release)})),
        (_, _, Some(_)) => (vec!["object"], entries(row, release)),
        (FieldKind::Bool, ..) => (vec!["boolean"], json!({})),
        (FieldKind::Float, ..) => (vec!["number"], json!({})),
        (FieldKind::Int32 | FieldKind::Int64 | FieldKind::Uint32, ..) => {
            (vec!["integer"], bounds(row, release))
        }
        _ if !row.choices.is_empty() => (vec!["string"], json!({"enum": or_null(row.choices)})),
        _ => (vec!["string", "number"], grammar(row)),
    };
    types.push("null");
    let mut schema = json!({"type": types});
    extend(&mut schema, details);
    schema
}

fn list_item(row: &Field, kind: FieldKind, release: Release) -> Json {
    match Vocabulary::of(row.path) {
        Some(words) => json!({"enum": words.names(release).collect::<Vec<_>>()}),
        None => value(row, kind, release),
    }
}

fn entries(row: &Field, release: Release) -> Json {
    let Some(keys) = Vocabulary::of(row.path) else { return json!({"additionalProperties": grammar(row)}) };
    closed(keys.names(release).map(|key| {
        let mut schema = grammar(row);
        schema["description"] = meanings::of_key(key).unwrap_or_default().into();
        (key, schema)
    }))
}

fn bounds(row: &Field, release: Release) -> Json {
    let mut schema = json!({});
    let Some(range) = Range::find(row.path, release) else { return schema };
    for (keyword, bound) in [("minimum", range.min), ("maximum", range.max)] {
        if let Some(number) = bound.and_then(|bound| bound.parse::<i64>().ok()) {
            schema[keyword] = number.into();
        }
    }
    schema
}

/// The pattern of a field's text, or of each value in its map. Go declares many of them as plain strings.
fn grammar(row: &Field) -> Json {
    match (row.path, row.kind) {
        (field::EVICTION_SOFT_GRACE_PERIOD, _) | (_, FieldKind::Duration) => patterns::duration(),
        (_, FieldKind::Nanoseconds | FieldKind::DurationOrNanoseconds) => patterns::duration_or_nanoseconds(),
        (field::KUBE_RESERVED | field::SYSTEM_RESERVED | field::CONTAINER_LOG_MAX_SIZE, _)
        | (_, FieldKind::Quantity | FieldKind::QuantityMap) => patterns::quantity(),
        (field::EVICTION_HARD | field::EVICTION_SOFT | field::EVICTION_MINIMUM_RECLAIM, _) => {
            patterns::quantity_or_percentage()
        }
        (field::QOS_RESERVED, _) => patterns::whole_percentage(),
        (field::REGISTER_WITH_TAINTS_KEY, _) => patterns::label_key(),
        (field::REGISTER_WITH_TAINTS_VALUE, _) => patterns::label_value(),
        _ => json!({}),
    }
}
