//! Paths on the node.

use std::str::FromStr;

use super::{Invalid, quoted, text_type};

text_type! {
    /// An absolute path below `/`, with no `.`, `..` or empty part.
    AbsolutePath
}

impl FromStr for AbsolutePath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        const LONGEST_NAME: usize = 255;
        let parts: Vec<&str> = text.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
        let (problem, remedy) = if !text.starts_with('/') {
            ("is not an absolute path", "Start it with /.")
        } else if parts.is_empty() {
            ("is the root directory", "Name something below it.")
        } else if parts.contains(&"..") {
            ("has `..` in it", "Write the path that it leads to.")
        } else if text.contains(char::is_control) {
            ("has a control character in it", "Remove that character.")
        } else if parts.iter().any(|part| part.len() > LONGEST_NAME) {
            ("has a name of more than 255 bytes in it", "Use a shorter name.")
        } else {
            return Ok(Self(format!("/{}", parts.join("/"))));
        };
        Err(Invalid::new(format!("{} {problem}.", quoted(text)), remedy))
    }
}

#[test]
fn parses() {
    super::assert_parses::<AbsolutePath>(
        &[("/etc//a/./b/", "/etc/a/b")],
        &["etc/a", "~/a", "/", "/a/../b", "/a\nb"],
    );
}
