//! Bootstrap tokens, and keeping them out of everything that is shown.

use std::fmt;
use std::str::FromStr;

use serde_json::Value as Json;

use super::Invalid;

const ID_LENGTH: usize = 6;
const SECRET_LENGTH: usize = 16;

/// A bootstrap token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

fn is_token_character(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

impl FromStr for Token {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let fits =
            |part: &str, length| part.len() == length && part.as_bytes().iter().all(is_token_character);
        match text.split_once('.') {
            Some((id, secret)) if fits(id, ID_LENGTH) && fits(secret, SECRET_LENGTH) => {
                Ok(Self(text.to_owned()))
            }
            _ if text.contains('.') && text.parse::<f64>().is_ok() => Err(Invalid::new(
                "The token arrived as a number, which has lost some of its digits.",
                "Quote the token where it is written, so that it stays a string.",
            )),
            _ => Err(Invalid::new(
                "A bootstrap token is 6 and then 16 lower-case letters or digits, with a dot between; this one is not.",
                "Copy it whole from `kubeadm token create`.",
            )),
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(Secrets::HIDDEN)
    }
}

/// The secret parts of whatever was given as a token, well formed or not.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub const HIDDEN: &str = "<redacted>";

    pub fn remember(&mut self, given: &str) {
        // Shorter text would match ordinary words.
        const SHORTEST: usize = 12;
        let parts = given.split(|letter: char| !letter.is_ascii_alphanumeric());
        for part in parts.filter(|part| part.len() >= SHORTEST).take(2) {
            self.0.push(part.to_owned());
        }
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.len() >= secret.len() && text.contains(secret.as_str()))
    }

    /// Whether any key or text in `value` holds one.
    pub fn are_within(&self, value: &Json) -> bool {
        match value {
            Json::String(text) => self.are_in(text),
            Json::Array(items) => items.iter().any(|item| self.are_within(item)),
            Json::Object(entries) => {
                entries.iter().any(|(key, entry)| self.are_in(key) || self.are_within(entry))
            }
            _ => false,
        }
    }

    /// `text` without these secrets, and without anything else that is shaped like a token.
    pub fn hide(&self, text: &str) -> String {
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for (dot, _) in text.match_indices('.') {
            let bytes = text.as_bytes();
            let id =
                bytes[..dot].iter().rev().take(ID_LENGTH).take_while(|byte| is_token_character(byte)).count();
            let secret = bytes[dot + 1..].iter().take_while(|byte| is_token_character(byte)).count();
            if secret >= SECRET_LENGTH {
                shown.push_str(&text[done..(dot - id).max(done)]);
                shown.push_str(Self::HIDDEN);
                done = dot + 1 + secret;
            }
        }
        shown.push_str(&text[done..]);
        for secret in &self.0 {
            if shown.contains(secret.as_str()) {
                shown = shown.replace(secret, Self::HIDDEN);
            }
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_without_echoing() {
        for bad in [
            "abcde.0123456789abcdef",
            "ABCDEF.0123456789abcdef",
            "abcdef0123456789abcdef",
            "123456.0123456789",
        ] {
            let refusal = bad.parse::<Token>().unwrap_err();
            assert!(!format!("{refusal:?}").contains("0123456789"), "{bad}");
        }
    }

    #[test]
    fn hides_tokens_and_nothing_else() {
        let mut secrets = Secrets::default();
        secrets.remember("ABC-0123456789ABCDEF");
        let cases = [
            ("token: abcdef.0123456789abcdef\n", "token: <redacted>\n"),
            ("é.0123456789abcdef.0123456789abcdef", "é<redacted><redacted>"),
            ("x 0123456789ABCDEF y", "x <redacted> y"),
            ("authorization.webhook.cacheUnauthorizedTTL", "authorization.webhook.cacheUnauthorizedTTL"),
        ];
        for (text, shown) in cases {
            assert_eq!(secrets.hide(text), shown);
        }
    }
}
