//! The cgroup driver in Docker's daemon.json, changed by splicing so that every other byte stays.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value as Json};

use super::unparsed::syntax_error;
use super::{indent_at, line_at, line_ending};
use crate::document::decode;
use crate::types::{CgroupDriver, Invalid};

const KEY: &str = "exec-opts";
pub const OPTION: &str = "native.cgroupdriver";

pub struct DaemonJson<'a> {
    text: &'a str,
    /// The value of `exec-opts`.
    list: Option<Value<'a>>,
    /// Where its last entry that names a driver is, and that name.
    driver: Option<(Range<usize>, String)>,
}

impl<'a> DaemonJson<'a> {
    pub fn parse(path: &str, text: &'a str) -> Result<Self, Invalid> {
        // Docker takes an empty file as an empty object.
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let invalid = |line: usize| syntax_error(path, line.max(1), "this is not a valid JSON object");
        // jsonc-parser takes comments and much else that Docker refuses.
        serde_json::from_str::<Map<String, Json>>(&decode(text.as_bytes()))
            .map_err(|error| invalid(error.line()))?;
        let tree = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let Ok(Some(Value::Object(object))) = tree.map(|tree| tree.value) else { return Err(invalid(1)) };
        let list = object.properties.into_iter().rfind(|key| key.name.as_str() == KEY).map(|key| key.value);
        let not_strings = |value: &Value<'_>| {
            syntax_error(path, line_at(text, value.start()), "exec-opts is not a list of strings")
        };
        let entries = match &list {
            None | Some(Value::NullKeyword(_)) => &[][..],
            Some(Value::Array(array)) => &array.elements,
            Some(other) => return Err(not_strings(other)),
        };
        let mut driver = None;
        for entry in entries {
            let option = entry.as_string_lit().ok_or_else(|| not_strings(entry))?;
            if let Some((name, value)) = option.value.split_once('=')
                && name.trim().eq_ignore_ascii_case(OPTION)
            {
                driver = Some((entry.start()..entry.end(), value.trim().to_owned()));
            }
        }
        Ok(Self { text, list, driver })
    }

    pub fn driver(&self) -> Option<&str> {
        self.driver.as_ref().map(|(_, name)| name.as_str())
    }

    pub fn driver_line(&self) -> usize {
        self.driver.as_ref().map_or(1, |(span, _)| line_at(self.text, span.start))
    }

    pub fn with_driver(&self, driver: CgroupDriver) -> String {
        let entry = format!("\"{OPTION}={driver}\"");
        let (span, new) = match (&self.driver, &self.list) {
            (Some((old, _)), _) => (old.clone(), entry),
            (None, Some(Value::Array(list))) => self.first_in(list.start(), &entry),
            (None, Some(null)) => (null.start()..null.end(), format!("[{entry}]")),
            (None, None) => self.first_in(self.text.find('{').unwrap_or(0), &format!("\"{KEY}\": [{entry}]")),
        };
        let mut text = self.text.to_owned();
        text.replace_range(span, &new);
        text
    }

    /// Puts `item` first in the list or object that opens at `open`, where no other line needs a new comma.
    fn first_in(&self, open: usize, item: &str) -> (Range<usize>, String) {
        let start = open + 1;
        let newline = line_ending(self.text);
        let rest = self.text[start..].trim_start();
        let next = self.text.len() - rest.len();
        if rest.starts_with(']') {
            (start..start, item.to_owned())
        } else if rest.starts_with('}') {
            (start..next, format!("{newline}  {item}{newline}"))
        } else if self.text[start..next].contains('\n') {
            (next..next, format!("{item},{newline}{}", indent_at(self.text, next)))
        } else {
            (next..next, format!("{item}, "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_byte_stays() {
        let cases = [
            ("", "{\n  \"exec-opts\": [NEW]\n}\n"),
            ("{\"a\": 1.0}", "{\"exec-opts\": [NEW], \"a\": 1.0}"),
            ("\u{feff}{\r\n\t\"a\": 1\r\n}", "\u{feff}{\r\n\t\"exec-opts\": [NEW],\r\n\t\"a\": 1\r\n}"),
            ("{\"exec-opts\": null}", "{\"exec-opts\": [NEW]}"),
            ("{\"exec-opts\": [\"a=b\"]}", "{\"exec-opts\": [NEW, \"a=b\"]}"),
            ("{\"exec-opts\":[ \"native.cgroupdriver=cgroupfs\" ]}", "{\"exec-opts\":[ NEW ]}"),
        ];
        for (before, after) in cases {
            let edited = DaemonJson::parse("daemon.json", before).unwrap().with_driver(CgroupDriver::Systemd);
            assert_eq!(edited, after.replace("NEW", "\"native.cgroupdriver=systemd\""));
        }
    }
}
