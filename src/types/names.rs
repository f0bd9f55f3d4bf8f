//! The names that Kubernetes gives to nodes, labels and taints.

use std::str::FromStr;

use super::{Invalid, quoted, text_type};

const LONGEST_SUBDOMAIN: usize = 253;
/// Of a label's name or value.
pub const LONGEST_WORD: usize = 63;

/// Letters and digits, with any of `inner` between them.
fn is_word(text: &str, inner: &str) -> bool {
    let is_end = |letter: char| letter.is_ascii_alphanumeric();
    text.starts_with(is_end)
        && text.ends_with(is_end)
        && text.chars().all(|letter| is_end(letter) || inner.contains(letter))
}

/// A DNS subdomain as RFC 1123 has it, in lower case.
pub(super) fn is_subdomain(text: &str) -> bool {
    text.len() <= LONGEST_SUBDOMAIN
        && !text.bytes().any(|byte| byte.is_ascii_uppercase())
        && text.split('.').all(|label| is_word(label, "-"))
}

text_type! {
    /// A node's name, in lower case.
    NodeName
}

impl FromStr for NodeName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let name = text.to_ascii_lowercase();
        if is_subdomain(&name) {
            return Ok(Self(name));
        }
        let corrected = name.replace(['_', ' '], "-");
        let remedy = match is_subdomain(&corrected) {
            true => format!("Write {corrected}."),
            false => "Use at most 253 letters, digits, dots and dashes, starting and ending with a letter or digit.".into(),
        };
        Err(Invalid::new(format!("{} is not a DNS name, as a node's name must be.", quoted(text)), remedy))
    }
}

/// Checks the key of a label or taint.
pub fn check_label_key(key: &str) -> Result<(), Invalid> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    if prefix.is_none_or(is_subdomain) && name.len() <= LONGEST_WORD && is_word(name, "-_.") {
        return Ok(());
    }
    Err(Invalid::new(
        format!("{} is not a valid key.", quoted(key)),
        "Use at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit, \
         after an optional lower-case prefix such as example.com/.",
    ))
}

/// Checks the value of a label or taint.
pub fn check_label_value(value: &str) -> Result<(), Invalid> {
    if value.is_empty() || value.len() <= LONGEST_WORD && is_word(value, "-_.") {
        return Ok(());
    }
    Err(Invalid::new(
        format!("{} is not a valid value for a label or taint.", quoted(value)),
        "Use at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_names() {
        crate::types::assert_parses::<NodeName>(
            &[("Pool-1.Example", "pool-1.example")],
            &["a_b", "-a", "a..b", "a.", "é"],
        );
    }

    #[test]
    fn label_keys() {
        for good in ["a", "A_b.c", "example.com/Pool"] {
            assert_eq!(check_label_key(good), Ok(()));
        }
        for bad in ["", "/a", "a/", "a/b/c", "Example.com/a", "a b", "a-", &"a".repeat(64)] {
            assert!(check_label_key(bad).is_err(), "{bad}");
        }
    }
}
