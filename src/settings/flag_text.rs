//! Each flag's own syntax: from its text to the shape of its config field, and back.

use serde_json::Value as Json;

use super::text_of;
use crate::catalog::FlagSyntax;
use crate::document::{Content, Map, Value};
use crate::types::{Duration, Invalid, Taint, quoted};

/// The text as the lists and maps that the flag's field has. `origin` gives them their line.
pub fn parse(text: &str, syntax: FlagSyntax, origin: &Value) -> Result<Value, Invalid> {
    let malformed = || {
        Invalid::new(
            format!("{} is not in the flag's syntax.", quoted(text)),
            format!("Give {}.", syntax.description()),
        )
    };
    let object = |entries: Vec<(&str, Value)>| {
        origin.with(Content::Map(entries.into_iter().map(|(key, input)| (key.to_owned(), input)).collect()))
    };
    let list = |items: Option<Vec<Value>>| {
        items.map(|items| origin.with(Content::List(items))).ok_or_else(malformed)
    };
    let pair = |part: &str, separator: char| {
        let (key, value) = part.split_once(separator)?;
        Some((key.trim().to_owned(), origin.with_text(value.trim())))
    };
    let map = |text: &str, separator: char| {
        let mut entries = Map::new();
        for part in parts(text, ',') {
            let (key, value) = pair(part, separator).ok_or_else(malformed)?;
            if entries.get(&key).is_some_and(|first| first.text() != value.text()) {
                return Err(Invalid::new(format!("{} has two values.", quoted(&key)), "Keep one of them."));
            }
            entries.insert(key, value);
        }
        Ok(origin.with(Content::Map(entries)))
    };
    match syntax {
        FlagSyntax::List => list(Some(parts(text, ',').map(|item| origin.with_text(item)).collect())),
        FlagSyntax::Pairs | FlagSyntax::OnePair | FlagSyntax::BoolPairs => map(text, '='),
        FlagSyntax::Thresholds => map(text, '<'),
        FlagSyntax::Headers => {
            let mut headers = Map::new();
            for part in parts(text, ',') {
                let (name, value) = pair(part, ':').ok_or_else(malformed)?;
                if let Content::List(values) =
                    &mut headers.entry(name).or_insert_with(|| origin.with(Content::List(Vec::new()))).content
                {
                    values.push(value);
                }
            }
            Ok(origin.with(Content::Map(headers)))
        }
        FlagSyntax::Taints => {
            let taint =
                |part: &str| Some(Value::from(&serde_json::to_value(part.parse::<Taint>().ok()?).ok()?));
            list(parts(text, ',').map(taint).collect())
        }
        FlagSyntax::ReservedMemory => {
            let reservation = |part: &str| {
                let (numa_node, limits) = part.split_once(':')?;
                Some(object(vec![
                    ("numaNode", origin.with_text(numa_node)),
                    ("limits", map(limits, '=').ok()?),
                ]))
            };
            list(parts(text, ';').map(reservation).collect())
        }
        FlagSyntax::Vmodule => {
            let module = |(pattern, level): (String, Value)| {
                object(vec![("filePattern", origin.with_text(&pattern)), ("verbosity", level)])
            };
            list(parts(text, ',').map(|part| pair(part, '=').map(module)).collect())
        }
        _ => Ok(origin.with_text(text)),
    }
}

fn parts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator).map(str::trim).filter(|part| !part.is_empty())
}

/// kubeadm writes the line with Go's %q, and systemd then splits it at spaces and drops quotes and backslashes.
pub fn is_intact(letter: char) -> bool {
    letter.is_alphanumeric() || letter.is_ascii_punctuation() && !"\"'\\".contains(letter)
}

/// The flag's value, once for each time that the flag must be given. It fails if a part holds a
/// character that the syntax would take for a separator.
pub fn format(value: &Json, syntax: FlagSyntax) -> Result<Vec<String>, Invalid> {
    let text = match (value, syntax) {
        (Json::Object(entries), FlagSyntax::OnePair) if !entries.is_empty() => {
            return entries.iter().map(|(key, value)| pair(key, '=', value)).collect();
        }
        (Json::Object(entries), FlagSyntax::Headers) => {
            let values = entries.iter().flat_map(|(name, values)| {
                values
                    .as_array()
                    .map_or(std::slice::from_ref(values), Vec::as_slice)
                    .iter()
                    .map(move |value| (name, value))
            });
            joined(values.map(|(name, value)| pair(name, ':', value)), ",")?
        }
        (Json::Object(_), FlagSyntax::Thresholds) => pairs(value, '<')?,
        (Json::Object(_), _) => pairs(value, '=')?,
        (Json::Array(items), FlagSyntax::Taints) => joined(items.iter().map(taint), ",")?,
        (Json::Array(items), FlagSyntax::ReservedMemory) => {
            let reservation = |item: &Json| {
                Ok(format!("{}:{}", text_of(&number(&item["numaNode"])), pairs(&item["limits"], '=')?))
            };
            joined(items.iter().map(reservation), ";")?
        }
        (Json::Array(items), FlagSyntax::Vmodule) => {
            let module = |item: &Json| {
                pair(item["filePattern"].as_str().unwrap_or(""), '=', &number(&item["verbosity"]))
            };
            joined(items.iter().map(module), ",")?
        }
        (Json::Array(items), _) => {
            joined(items.iter().map(|item| without(&text_of(item), &[',']).map(str::to_owned)), ",")?
        }
        (Json::Number(nanoseconds), FlagSyntax::Duration) => {
            Duration(nanoseconds.as_i64().unwrap_or(0)).to_string()
        }
        _ => text_of(value),
    };
    Ok(vec![text])
}

/// A number that Go leaves out when it is zero.
fn number(value: &Json) -> Json {
    if value.is_null() { 0.into() } else { value.clone() }
}

fn taint(item: &Json) -> Result<String, Invalid> {
    let part = |name: &str| without(item[name].as_str().unwrap_or(""), &[',', '=', ':']);
    Ok(Taint::new(part("key")?, part("value")?, part("effect")?).to_string())
}

fn pairs(map: &Json, separator: char) -> Result<String, Invalid> {
    joined(map.as_object().into_iter().flatten().map(|(key, value)| pair(key, separator, value)), ",")
}

fn pair(key: &str, separator: char, value: &Json) -> Result<String, Invalid> {
    Ok(format!("{}{separator}{}", without(key, &[',', separator])?, without(&text_of(value), &[','])?))
}

fn joined(parts: impl Iterator<Item = Result<String, Invalid>>, separator: &str) -> Result<String, Invalid> {
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(separator))
}

fn without<'a>(text: &'a str, separators: &[char]) -> Result<&'a str, Invalid> {
    match text.chars().find(|letter| separators.contains(letter)) {
        Some(found) => Err(Invalid::new(
            format!("{} holds `{found}`, at which the kubelet would split the flag.", quoted(text)),
            "Remove that character, or give each part as its own item.",
        )),
        None => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_survives_the_shape_of_its_field() {
        let cases = [
            (FlagSyntax::List, "a,b"),
            (FlagSyntax::List, ""),
            (FlagSyntax::Pairs, "cpu=1,memory=1Gi"),
            (FlagSyntax::Thresholds, "memory.available<1Gi,nodefs.available<10%"),
            (FlagSyntax::Headers, "a:one,a:two,b:c:d"),
            (FlagSyntax::Taints, "a=b:NoSchedule,c=:NoExecute"),
        ];
        for (syntax, text) in cases {
            let shaped = parse(text, syntax, &Content::Null.into()).unwrap().to_json();
            assert_eq!(format(&shaped, syntax).unwrap(), [text]);
        }
    }

    #[test]
    fn a_separator_inside_a_part_is_refused() {
        assert!(format(&json!(["a,b"]), FlagSyntax::List).is_err());
        assert!(format(&json!({"a=b": "c"}), FlagSyntax::Pairs).is_err());
        assert!(format(&json!({"a": "b,c=d"}), FlagSyntax::Pairs).is_err());
    }
}
