//! The cgroup driver in Docker's daemon.json, changed by splicing so that every other byte stays.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

use super::{fault, indent_at, line_at, line_ending};
use crate::types::{CgroupDriver, Invalid};

const KEY: &str = "exec-opts";
pub const OPTION: &str = "native.cgroupdriver";

pub struct DaemonJson<'a> {
    text: &'a str,
    members: BTreeMap<String, &'a RawValue>,
    /// The last entry of `exec-opts` that names a driver, and that name.
    driver: Option<(&'a RawValue, String)>,
}

impl<'a> DaemonJson<'a> {
    pub fn parse(path: &str, text: &'a str) -> Result<Self, Invalid> {
        // Docker takes an empty file as an empty object.
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| {
                fault(path, error.line().max(1), "this is not a valid JSON object", "Fix the file")
            })?;
        let mut file = Self { text, members, driver: None };
        if let Some(list) = file.members.get(KEY) {
            let line = line_at(text, file.span(list).start);
            let not_strings = |_| fault(path, line, "exec-opts is not a list of strings", "Fix the file");
            let entries: Option<Vec<&RawValue>> = serde_json::from_str(list.get()).map_err(not_strings)?;
            for entry in entries.unwrap_or_default() {
                let option: String = serde_json::from_str(entry.get()).map_err(not_strings)?;
                if let Some((name, value)) = option.split_once('=')
                    && name.trim().eq_ignore_ascii_case(OPTION)
                {
                    file.driver = Some((entry, value.trim().to_owned()));
                }
            }
        }
        Ok(file)
    }

    pub fn driver(&self) -> Option<&str> {
        self.driver.as_ref().map(|(_, name)| name.as_str())
    }

    pub fn with_driver(&self, driver: CgroupDriver) -> String {
        let entry = format!("\"{OPTION}={driver}\"");
        let (span, new) = match (&self.driver, self.members.get(KEY)) {
            (Some((old, _)), _) => (self.span(old), entry),
            (None, Some(list)) if list.get() == "null" => (self.span(list), format!("[{entry}]")),
            (None, Some(list)) => self.first_in(self.span(list).start, &entry),
            (None, None) => self.first_in(self.text.find('{').unwrap_or(0), &format!("\"{KEY}\": [{entry}]")),
        };
        let mut text = self.text.to_owned();
        text.replace_range(span, &new);
        text
    }

    /// Puts `item` first in the list or object that opens at `open`, where no other line needs a new comma.
    fn first_in(&self, open: usize, item: &str) -> (Range<usize>, String) {
        let (start, newline) = (open + 1, line_ending(self.text));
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

    /// Where a value is in the text, from which it is borrowed.
    fn span(&self, value: &RawValue) -> Range<usize> {
        let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + value.get().len()
    }
}
