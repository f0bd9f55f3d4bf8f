//! The request's JSON Schema. The wrappers' documentation is generated from its `x-` keys.

use serde_json::{Value as Json, json};

use crate::catalog::{FLAGS, Field, FieldKind, GATES, JOIN_FIELDS, Range, Release, Vocabulary, current};
use crate::finding::Code;
use crate::request::{Kind, OPTIONS, RequestOption};
use crate::settings::Settings;
use crate::types::{HostFacts, Taint};

pub fn schema(release: Release) -> Json {
    let properties = map(OPTIONS.iter().map(|option| (option.name, self::option(option, release))));
    let about = |code: &Code| json!({"description": code.explanation(), "allowable": code.can_be_allowed()});
    let codes = map(Code::ALL.iter().map(|code| (code.name(), about(code))));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("A kubejoin request for Kubernetes {release}"),
        "type": "object",
        "properties": properties,
        "patternProperties": {"^(\\.|x-|\\$schema$)": {}},
        "additionalProperties": false,
        "x-order": OPTIONS.iter().map(|option| option.name).collect::<Vec<_>>(),
        "x-findings": codes,
    })
}

fn option(option: &RequestOption, release: Release) -> Json {
    let mut schema = match option.kind {
        Kind::String | Kind::Text | Kind::Path | Kind::Version => json!({"type": ["string", "null"]}),
        Kind::Boolean => json!({"type": ["boolean", "null"]}),
        Kind::Choice(choices) => json!({"enum": or_null(choices), "x-choices": choices}),
        Kind::List => json!({"type": ["array", "string", "null"], "items": {"type": "string"}}),
        Kind::Map => json!({"type": ["object", "null"]}),
        Kind::Pairs | Kind::Flags | Kind::Taints => json!({"type": ["object", "array", "string", "null"]}),
    };
    let details = match option.name {
        "kubelet_extra_config" => {
            let mut config = object("", release);
            Settings::HEADER
                .iter()
                .for_each(|(key, value)| config["properties"][key] = json!({"const": value}));
            config
        }
        "feature_gates" => gates(release),
        "kubelet_extra_arguments" => closed(
            current(FLAGS, release)
                .map(|flag| (flag.name, json!({"description": flag.syntax.description()}))),
        ),
        "node_extra_taints" | "node_startup_taints" => {
            json!({"items": {"properties": {"key": {}, "value": {}, "effect": {"enum": Taint::EFFECTS}}}})
        }
        "timeouts" => closed(JOIN_FIELDS.iter().filter_map(|field| {
            Some((field.path.strip_prefix("timeouts.")?, json!({"type": ["string", "null"]})))
        })),
        "host_facts" => closed(HostFacts::KEYS.iter().map(|key| (*key, json!({})))),
        _ => json!({}),
    };
    extend(&mut schema, details);
    extend(&mut schema, json!({"description": option.description, "x-kind": option.kind.name()}));
    if let Some(default) = option.default {
        schema["default"] = serde_json::from_str(default).unwrap_or_default();
    }
    if option.secret {
        schema["writeOnly"] = true.into();
    }
    schema
}

fn extend(schema: &mut Json, more: Json) {
    if let (Json::Object(schema), Json::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}

/// Null removes what an earlier layer gave, so it is always a choice.
fn or_null(choices: &[&str]) -> Json {
    choices.iter().map(|choice| Json::from(*choice)).chain([Json::Null]).collect()
}

fn map(entries: impl Iterator<Item = (&'static str, Json)>) -> Json {
    Json::Object(entries.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn closed(properties: impl Iterator<Item = (&'static str, Json)>) -> Json {
    json!({"properties": map(properties), "additionalProperties": false})
}

fn gates(release: Release) -> Json {
    closed(current(GATES, release).map(|gate| match gate.locked {
        true => (gate.name, json!({"enum": [gate.default, null], "description": "Locked."})),
        false => (gate.name, json!({"type": ["boolean", "null"], "default": gate.default})),
    }))
}

fn object(prefix: &str, release: Release) -> Json {
    closed(Field::below(prefix).filter(|field| field.releases.contains(release)).map(|row| {
        let mut schema = field(row, row.kind, release);
        schema["description"] = row.kind.description().into();
        (row.key(), schema)
    }))
}

fn field(row: &Field, kind: FieldKind, release: Release) -> Json {
    let words = Vocabulary::of(row.path).map(|words| words.names(release));
    let (types, details) = match (kind, kind.item(), kind.entry()) {
        (FieldKind::Object, ..) => (vec!["object"], object(&format!("{}.", row.path), release)),
        (FieldKind::ObjectList, ..) => {
            (vec!["array"], json!({"items": object(&format!("{}[].", row.path), release)}))
        }
        (FieldKind::BoolMap, ..) => (vec!["object"], gates(release)),
        (_, Some(item), _) => (
            vec!["array"],
            json!({"items": words.map_or_else(|| field(row, item, release), |words| json!({"enum": words.collect::<Vec<_>>()}))}),
        ),
        (_, _, Some(_)) => (
            vec!["object"],
            words.map_or_else(|| json!({}), |words| closed(words.map(|word| (word, json!({}))))),
        ),
        (FieldKind::Bool, ..) => (vec!["boolean"], json!({})),
        (FieldKind::Float, ..) => (vec!["number"], json!({})),
        (FieldKind::Int32 | FieldKind::Int64 | FieldKind::Uint32, ..) => {
            let bounds = Range::find(row.path, release)
                .into_iter()
                .flat_map(|range| [("minimum", range.min), ("maximum", range.max)]);
            (
                vec!["integer"],
                map(bounds.filter_map(|(key, bound)| Some((key, bound?.parse::<i64>().ok()?.into())))),
            )
        }
        _ if !row.choices.is_empty() => (vec!["string"], json!({"enum": or_null(row.choices)})),
        _ => (vec!["string", "number"], json!({})),
    };
    let mut schema = json!({"type": ([types, vec!["null"]].concat())});
    extend(&mut schema, details);
    schema
}
