//! Comparing values as Go reads them.

use serde_json::Value as Json;

/// Whether both are the same JSON, taking `1` and `1.0` as equal.
pub fn same_value(one: &Json, other: &Json) -> bool {
    same_by(one, other, &|_, _| false)
}

/// `also` says which other scalars count as equal.
pub fn same_by(one: &Json, other: &Json, also: &dyn Fn(&Json, &Json) -> bool) -> bool {
    match (one, other) {
        _ if one == other => true,
        (Json::Array(one), Json::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same_by(one, other, also))
        }
        (Json::Object(one), Json::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| same_by(one, other, also)))
        }
        (Json::Number(one), Json::Number(other)) => one.as_f64() == other.as_f64(),
        _ => also(one, other),
    }
}
