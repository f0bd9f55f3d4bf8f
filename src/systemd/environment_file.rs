//! The syntax of an `EnvironmentFile`, which is not a shell's.

use crate::files::FileError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// Everything before the `=`, so `export A` too.
    pub name: String,
    pub value: String,
    pub line: usize,
}

impl Assignment {
    /// systemd drops a line whose name is anything else.
    pub fn has_valid_name(&self) -> bool {
        is_valid_name(&self.name)
    }

    /// Bytes that were not UTF-8 make systemd ignore the whole file, unless they are in a comment.
    pub fn voids_file(&self) -> bool {
        [&self.name, &self.value].iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    }

    pub fn error_in(&self, path: &str) -> FileError {
        FileError::content(path, self.line, "this is not UTF-8, so systemd ignores the whole file")
    }
}

pub fn is_valid_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_in_name)
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The NAME of each `$NAME` and `${NAME}`.
pub fn variable_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('$').skip(1).filter_map(|rest| {
        let mut names = rest.trim_start_matches('{').split(|next| !is_in_name(next));
        names.next().filter(|name| is_valid_name(name))
    })
}

const LINE_ENDS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 2] = [' ', '\t'];

pub fn environment_file(text: &str) -> Vec<Assignment> {
    let (mut found, mut rest, mut line) = (Vec::new(), text, 1);
    while !rest.is_empty() {
        let whole = rest.split_inclusive(LINE_ENDS).next().unwrap_or(rest);
        let mut length = whole.len();
        if let Some((name, _)) = whole.split_once('=').filter(|_| !whole.trim_start().starts_with(['#', ';']))
        {
            let (value, after) = value(&rest[name.len() + 1..]);
            found.push(Assignment { name: name.trim_matches(BLANKS).to_owned(), value, line });
            length = rest.len() - after.len();
        }
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    found
}

/// The value at the start of `text`, and what follows it. Quotes count only until the first unquoted
/// text, and the blanks between such parts vanish.
fn value(text: &str) -> (String, &str) {
    let (mut value, mut letters) = (String::new(), text.trim_start_matches(BLANKS).chars());
    while let Some(quote) = letters.clone().next().filter(|first| matches!(first, '"' | '\'')) {
        letters.next();
        while let Some(letter) = letters.next().filter(|letter| *letter != quote) {
            match letter {
                '\\' if quote == '"' => match letters.next() {
                    None | Some('\n') => {}
                    Some(next) if "\"\\`$".contains(next) => value.push(next),
                    Some(next) => value.extend([letter, next]),
                },
                _ => value.push(letter),
            }
        }
        letters = letters.as_str().trim_start_matches(BLANKS).chars();
    }
    let mut without_last_blanks = value.len();
    while let Some(letter) = letters.next().filter(|letter| !LINE_ENDS.contains(letter)) {
        match letter {
            '\\' => value.extend(letters.next().filter(|next| !LINE_ENDS.contains(next))),
            _ => value.push(letter),
        }
        if !BLANKS.contains(&letter) {
            without_last_blanks = value.len();
        }
    }
    value.truncate(without_last_blanks);
    (value, letters.as_str())
}

#[test]
fn reads_values_as_systemd_does() {
    let cases = [
        ("A=\"--a=1\" --b=2\n", "--a=1--b=2", 1),
        ("A=\"--ip=\"192.0.2.4\"\"", "--ip=192.0.2.4\"\"", 1),
        ("# a=b\r\n\r\n A = x $B # y  \r\n", "x $B # y", 3),
        ("B='1\n2'\nA=\"x \\\n y\\n\\$\"", "x  y\\n$", 3),
        ("A=a\\\nb\\ ", "ab ", 1),
    ];
    for (text, value, line) in cases {
        let expected = Assignment { name: "A".into(), value: value.into(), line };
        assert_eq!(environment_file(text).last(), Some(&expected), "{text:?}");
    }
}
