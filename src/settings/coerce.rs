//! Gives a plain value the type that Go expects, whichever type it arrived in.

use serde_json::Value as Json;

use crate::catalog::FieldKind;
use crate::document::Value;
use crate::types::{Duration, Invalid, Quantity};

pub fn wrong_type(input: &Value, kind: FieldKind) -> Invalid {
    let remedy = match (kind, input.text()) {
        (FieldKind::StringList | FieldKind::Int32List, Some(_)) => {
            format!("Write a list: [{}].", input.describe())
        }
        _ => format!("Give {}.", kind.description()),
    };
    Invalid::new(format!("This takes {}, not {}.", kind.description(), input.describe()), remedy)
}

/// A value of any kind but a list, map or object.
pub fn scalar(input: &Value, kind: FieldKind) -> Result<Json, Invalid> {
    let wrong = || wrong_type(input, kind);
    let word = input.word().ok_or_else(wrong)?;
    let value = match (kind, input.integer()) {
        (FieldKind::String | FieldKind::Timestamp, _) => input.text().map(Json::from),
        (FieldKind::Bool, _) => input.boolean().map(Json::from),
        (FieldKind::Int32, whole) => whole.and_then(|whole| i32::try_from(whole).ok()).map(Json::from),
        (FieldKind::Uint32, whole) => whole.and_then(|whole| u32::try_from(whole).ok()).map(Json::from),
        (FieldKind::Int64, whole) => whole.map(Json::from),
        (FieldKind::Float | FieldKind::Nanoseconds | FieldKind::DurationOrNanoseconds, Some(whole)) => {
            Some(whole.into())
        }
        (FieldKind::Float, None) => input.float().map(Json::from),
        (FieldKind::Nanoseconds, None) => Some(word.parse::<Duration>()?.0.into()),
        (FieldKind::Duration | FieldKind::DurationOrNanoseconds, _) => {
            Some(word.parse::<Duration>().map(|_| word)?.into())
        }
        (FieldKind::Quantity, _) => Some(word.parse::<Quantity>().map(|_| word)?.into()),
        _ => None,
    };
    value.ok_or_else(wrong)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_field_decides_the_type() {
        let cases = [
            (json!("007"), FieldKind::String, Some(json!("007"))),
            (json!(1), FieldKind::String, Some(json!("1"))),
            (json!(" 64\n"), FieldKind::Int32, Some(json!(64))),
            (json!(64.0), FieldKind::Int32, Some(json!(64))),
            (json!("False"), FieldKind::Bool, Some(json!(false))),
            (json!("0.9"), FieldKind::Float, Some(json!(0.9))),
            (json!("5s"), FieldKind::Nanoseconds, Some(json!(5_000_000_000_i64))),
            (json!(0), FieldKind::Duration, Some(json!("0"))),
            (json!(30), FieldKind::Duration, None),
            (json!(1.5), FieldKind::Int32, None),
            (json!(2_147_483_648_i64), FieldKind::Int32, None),
            (json!(true), FieldKind::Int64, None),
            (json!("NaN"), FieldKind::Float, None),
            (json!(["a"]), FieldKind::String, None),
        ];
        for (given, kind, expected) in cases {
            assert_eq!(scalar(&Value::from(&given), kind).ok(), expected, "{given} as {kind:?}");
        }
    }
}
