//! The request's JSON Schema. The wrappers' documentation is generated from its `x-` keys.

use serde_json::{Value as Json, json};

use super::{closed, extend, kubelet, map, or_null, patterns};
use crate::catalog::{JOIN_FIELDS, Release};
use crate::finding::Code;
use crate::request::{Kind, OPTIONS, RequestOption};
use crate::types::HostFacts;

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
        Kind::String | Kind::Text | Kind::Path | Kind::Version => text(),
        Kind::Boolean => json!({"type": ["boolean", "null"]}),
        Kind::Choice(choices) => json!({"enum": or_null(choices), "x-choices": choices}),
        Kind::List => list_of_text(),
        Kind::Map => json!({"type": ["object", "null"]}),
        Kind::Pairs | Kind::Flags | Kind::Taints => json!({"type": ["object", "array", "string", "null"]}),
    };
    let details = match option.name {
        "kubelet_extra_config" => kubelet::config(release),
        "feature_gates" => kubelet::gates(release),
        "kubelet_extra_arguments" => kubelet::flags(release),
        "token" | "discovery_token" | "tls_bootstrap_token" => patterns::token(),
        "node_extra_taints" | "node_startup_taints" => patterns::taints(),
        "timeouts" => timeouts(),
        "registry_mirrors" => json!({"additionalProperties": list_of_text()}),
        "registry_ca_certs" => json!({"additionalProperties": text()}),
        "registry_auth" => {
            json!({"additionalProperties": closed([("username", text()), ("password", text())].into_iter())})
        }
        "runtime_proxy" => {
            closed([("http", text()), ("https", text()), ("no_proxy", list_of_text())].into_iter())
        }
        "host_facts" => closed(HostFacts::KEYS.iter().map(|key| (*key, json!({})))),
        _ => json!({}),
    };
    extend(&mut schema, details);
    extend(
        &mut schema,
        json!({"description": option.description, "x-kind": option.kind.name(), "x-group": option.group.name()}),
    );
    if let Some(default) = option.default {
        schema["default"] = serde_json::from_str(default).unwrap_or_default();
    }
    if option.secret {
        schema["writeOnly"] = true.into();
    }
    schema
}

fn text() -> Json {
    json!({"type": ["string", "null"]})
}

fn list_of_text() -> Json {
    json!({"type": ["array", "string", "null"], "items": {"type": "string"}})
}

fn timeouts() -> Json {
    let mut timeout = text();
    extend(&mut timeout, patterns::duration());
    let names = JOIN_FIELDS.iter().filter_map(|field| field.path.strip_prefix("timeouts."));
    closed(names.map(|name| (name, timeout.clone())))
}
