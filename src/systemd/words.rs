//! Splits text into the words that a program receives.

use crate::finding::Source;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Without its quotes and backslashes.
    pub value: String,
    /// As it was written.
    pub text: String,
    pub source: Option<Source>,
}

impl Word {
    /// An open quote runs to the end.
    pub fn split(line: &str, source: Option<&Source>) -> Vec<Self> {
        let is_blank = |letter: char| letter.is_ascii_whitespace();
        let mut found = Vec::new();
        let mut rest = line.trim_start_matches(is_blank);
        while !rest.is_empty() {
            let (mut value, mut quote, mut letters) = (String::new(), None, rest.chars());
            while let Some(letter) = letters.next().filter(|letter| quote.is_some() || !is_blank(*letter)) {
                match letter {
                    '\\' => value.extend(letters.next()),
                    '"' | '\'' if quote.is_none() => quote = Some(letter),
                    _ if quote == Some(letter) => quote = None,
                    _ => value.push(letter),
                }
            }
            let text = rest[..rest.len() - letters.as_str().len()].trim_end_matches(is_blank).to_owned();
            found.push(Self { value, text, source: source.cloned() });
            rest = letters.as_str().trim_start_matches(is_blank);
        }
        found
    }
}
