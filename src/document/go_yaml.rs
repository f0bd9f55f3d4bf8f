//! What unquoted YAML means to Kubernetes, which reads it with sigs.k8s.io/yaml (go-yaml v2, YAML 1.1).

use super::{Content, Unreadable, Value};

const TRUE: [&str; 11] = ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"];
const FALSE: [&str; 11] = ["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"];

enum Scalar {
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text,
}

/// Rewrites each unquoted scalar, so that `Value::to_json` gives what Go reads.
/// `line` is for values that have no source.
pub fn retype(value: &mut Value, line: usize) -> Result<(), Unreadable> {
    let line = value.source.as_ref().map_or(line, |source| source.line);
    value.content = match &mut value.content {
        Content::Null | Content::Blank | Content::Text(_) => return Ok(()),
        Content::List(items) => return items.iter_mut().try_for_each(|item| retype(item, line)),
        Content::Map(entries) => return entries.values_mut().try_for_each(|entry| retype(entry, line)),
        Content::Bare(word) => match scalar(word) {
            Scalar::Boolean(boolean) => Content::Bare(boolean.to_string()),
            Scalar::Integer(integer) => Content::Bare(integer.to_string()),
            // Like Go's JSON, `Display` writes a whole float as an integer. Adding zero turns -0 into 0.
            Scalar::Float(float) if float.is_finite() => Content::Bare((float + 0.0).to_string()),
            Scalar::Float(_) => {
                let problem = "Kubernetes cannot read the numbers .inf and .nan";
                return Err(Unreadable::new(line, problem, "Give a finite number, or quote the text."));
            }
            Scalar::Text => Content::Text(std::mem::take(word)),
        },
    };
    Ok(())
}

/// The name that an unquoted key has once Go has turned the map into JSON.
pub fn key(word: &str) -> String {
    match scalar(word) {
        Scalar::Boolean(boolean) => boolean.to_string(),
        Scalar::Integer(integer) => integer.to_string(),
        Scalar::Float(float) => float_key(float as f32),
        Scalar::Text => word.to_owned(),
    }
}

/// Go's `%g`.
fn float_key(float: f32) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => float.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}

fn scalar(word: &str) -> Scalar {
    match word {
        _ if TRUE.contains(&word) => Scalar::Boolean(true),
        _ if FALSE.contains(&word) => Scalar::Boolean(false),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        _ => number(word).unwrap_or(Scalar::Text),
    }
}

fn number(word: &str) -> Option<Scalar> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_between_digits =
        |(at, _): (usize, &str)| word[..at].ends_with(is_digit) && word[at + 1..].starts_with(is_digit);
    // After a sign or a digit go-yaml drops every underscore. After a dot, Go's own stricter rule holds.
    let is_numeric = word.starts_with(is_digit)
        || word.starts_with(['+', '-'])
        || word.starts_with('.') && word.match_indices('_').all(is_between_digits);
    let plain = is_numeric.then(|| word.replace('_', ""))?;
    let float = || plain.parse().ok().filter(|float: &f64| float.is_finite());
    integer(&plain).map(Scalar::Integer).or_else(|| float().map(Scalar::Float))
}

/// An int64 or a uint64, written as in Go's source.
fn integer(plain: &str) -> Option<i128> {
    let (sign, unsigned) = plain.split_at(usize::from(plain.starts_with(['+', '-'])));
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // go-yaml takes a sign after `0b`, and after no other prefix.
    if digits.starts_with(['+', '-']) && !plain.starts_with("0b") {
        return None;
    }
    let signed = format!("{sign}{digits}");
    let large = || u64::from_str_radix(digits, radix).ok().filter(|_| sign.is_empty());
    i64::from_str_radix(&signed, radix).ok().map(i128::from).or_else(|| large().map(i128::from))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use crate::document::{Document, Unreadable, Value};

    fn read(text: &str) -> Result<Vec<Value>, Unreadable> {
        Document { name: Some("config.yaml".into()), bytes: text.as_bytes() }.parse_as_go()
    }

    fn as_json(text: &str) -> Json {
        read(text).unwrap()[0].to_json()
    }

    #[test]
    fn scalars_have_the_types_that_go_gives_them() {
        let cases = [
            ("y Y yes Yes YES on On ON true True TRUE", json!(true)),
            ("n N no No NO off Off OFF false False FALSE", json!(false)),
            ("~ null Null NULL", json!(null)),
            ("8 +8 010 0o10 0O10 0x8 0X8 0b1000 0_1_0 8_ 08 8.0 8. 0.8e1 .8E+1", json!(8)),
            ("-8 -010 -0x8 -0b1000 0b-1000 -_8 -8.0", json!(-8)),
            ("0 -0 00 0.0 -0.0", json!(0)),
            ("1e3 1_000 1_0.0e2", json!(1000)),
            (".25 +.25 0.250 25e-2 .2_5", json!(0.25)),
            ("18446744073709551615 0xFFFFFFFFFFFFFFFF", json!(u64::MAX)),
            ("1e30", json!(1e30)),
            ("'yes' \"yes\"", json!("yes")),
        ];
        for (words, expected) in cases {
            for word in words.split(' ') {
                assert_eq!(as_json(&format!("a: {word}")), json!({"a": expected}), "{word}");
            }
        }
        let texts =
            "tRUE yEs oN t nULL 2024-01-02 1:30 1.2.3 10s 0x 0x-8 0b2 +-8 _8 ._5 1e 1e999 inf -inf +nan .";
        for word in texts.split(' ') {
            assert_eq!(as_json(&format!("a: {word}")), json!({"a": word}));
        }
    }

    #[test]
    fn maps_have_the_keys_that_go_gives_them() {
        let cases = [
            ("{on: a, 'on': b, N: c}", json!({"true": "a", "on": "b", "false": "c"})),
            (
                "{010: a, 1.30: b, 1e6: c, -.INF: d}",
                json!({"8": "a", "1.3": "b", "1e+06": "c", "-.inf": "d"}),
            ),
            ("a: {b: 1}\na: {c: [no]}", json!({"a": {"c": [false]}})),
            ("yes: 1\non: 2", json!({"true": 2})),
            (r#"{"a": 1, "a": 5.0, "on": "\ud83d\ude00"}"#, json!({"a": 5, "on": "😀"})),
            ("a: 1\n<<: [{a: 2, b: 2}, {a: 3, c: 3}]\nb: 4", json!({"a": 2, "b": 4, "c": 3})),
            ("a: !!str 010", json!({"a": "010"})),
        ];
        for (text, expected) in cases {
            assert_eq!(as_json(text), expected, "{text}");
        }
    }

    #[test]
    fn the_last_of_two_keys_has_its_line() {
        let documents = read("---\n---\na: 1\nb: 2\na: 3\n---\nc: 4").unwrap();
        assert_eq!(documents.len(), 2);
        assert_eq!(documents[0].get("a").unwrap().source.as_ref().unwrap().line, 5);
    }

    #[test]
    fn refuses_what_go_cannot_turn_into_json() {
        for (text, problem) in [("a: 1\nb: .inf", ".inf"), ("a: 1\n~: b", "key"), ("a: 1\nb: ]", "not valid")]
        {
            let refusal = read(text).unwrap_err();
            assert_eq!(refusal.line(), 2, "{text}");
            assert!(refusal.problem().contains(problem), "{refusal:?}");
        }
    }
}
