//! The grammars of tokens, durations, quantities and taints, as parts of a schema.
//!
//! They refuse only text that kubejoin refuses too, and leave ranges and lengths to it. The expressions keep to
//! what JavaScript, Python and Go all read alike.

use serde_json::{Value as Json, json};

use crate::types::Taint;

const NUMBER: &str = r"([0-9]+(\.[0-9]*)?|\.[0-9]+)";
const EXPONENT: &str = "[eE][+-]?[0-9]+";
const LABEL_VALUE: &str = "[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?";
const LABEL_PREFIX: &str = "[a-z0-9]([a-z0-9.-]*[a-z0-9])?/";

/// kubejoin ignores white space around a value, and empty text often means that there is none.
fn whole(expression: &str) -> Json {
    json!({"pattern": format!(r"^\s*(({expression})\s*)?$")})
}

pub fn token() -> Json {
    whole(r"[a-z0-9]{6}\.[a-z0-9]{16}")
}

/// Zero is the only number that needs no unit.
pub fn duration() -> Json {
    let mut schema = whole(&format!("[+-]?(0|{})", units_of_time()));
    schema["minimum"] = 0.into();
    schema["maximum"] = 0.into();
    schema
}

pub fn duration_or_nanoseconds() -> Json {
    whole(&format!("[+-]?([0-9_]+|{NUMBER}({EXPONENT})?|{})", units_of_time()))
}

fn units_of_time() -> String {
    format!("({NUMBER}(ns|us|\u{b5}s|\u{3bc}s|ms|s|m|h))+")
}

pub fn quantity() -> Json {
    whole(&amount())
}

pub fn quantity_or_percentage() -> Json {
    whole(&format!("{}|[+-]?{NUMBER}({EXPONENT})?%", amount()))
}

pub fn whole_percentage() -> Json {
    whole(r"\+?[0-9]+%")
}

fn amount() -> String {
    format!("[+-]?{NUMBER}([KMGTPE]i|[numkMGTPE]|{EXPONENT})?")
}

pub fn label_key() -> Json {
    whole(&format!("({LABEL_PREFIX})?{LABEL_VALUE}"))
}

pub fn label_value() -> Json {
    whole(LABEL_VALUE)
}

/// Every form of an option that takes taints: text, a list, one taint's map, or a map by key.
pub fn taints() -> Json {
    let parts = json!({
        "key": label_key(),
        "value": label_value(),
        "effect": {"enum": super::or_null(&Taint::EFFECTS)},
    });
    // Under its key, a taint may be `value:Effect` or `Effect`.
    let under_key =
        json!({"pattern": separated(&format!(r"(([^,\s][^,]*)?:\s*)?{}", effect())), "properties": parts});
    let mut one_or_list = under_key.clone();
    one_or_list["items"] = under_key;
    json!({
        // Text that begins with a bracket is the JSON of one of the other forms.
        "pattern": format!(r"^\s*[\[{{]|{}", separated(&taint())),
        "items": {"pattern": separated(&taint()), "properties": parts},
        "if": {"required": ["key", "effect"]},
        "then": {"properties": parts},
        "else": {"additionalProperties": one_or_list},
    })
}

/// Any number of `item`, with commas between.
fn separated(item: &str) -> String {
    format!(r"^[\s,]*({item}\s*(,[\s,]*|$))*$")
}

fn taint() -> String {
    format!(r"({LABEL_PREFIX})?{LABEL_VALUE}\s*(=\s*({LABEL_VALUE}\s*)?)?:\s*{}", effect())
}

/// In any letter case, for which JSON Schema has no flag.
fn effect() -> String {
    let either_case =
        |letter: char| format!("[{}{}]", letter.to_ascii_uppercase(), letter.to_ascii_lowercase());
    let effects = Taint::EFFECTS.map(|effect| effect.chars().map(either_case).collect::<String>());
    format!("({})", effects.join("|"))
}
