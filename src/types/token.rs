//! Bootstrap tokens, and keeping them out of everything that is shown.

use std::fmt;
use std::str::FromStr;

use serde_json::Value as Json;

use super::{Invalid, secret_settings};

const ID_LENGTH: usize = 6;
const SECRET_LENGTH: usize = 16;

/// A bootstrap token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Whether `text` has a word with exactly a token's shape.
    pub fn is_shape_in(text: &str) -> bool {
        candidates(text).any(|found| found.is_exact())
    }

    /// Whether any key or text in `value` has one.
    pub fn is_shape_within(value: &Json) -> bool {
        any_text(value, &Self::is_shape_in)
    }
}

/// A dot with at least a secret's length of token characters after it, and the text around them.
struct Candidate<'a> {
    before: &'a str,
    id: &'a str,
    secret: &'a str,
    after: &'a str,
}

fn candidates(text: &str) -> impl Iterator<Item = Candidate<'_>> {
    text.match_indices('.').filter_map(|(dot, _)| {
        let (left, right) = (&text[..dot], &text[dot + 1..]);
        let id = left.bytes().rev().take(ID_LENGTH).take_while(is_token_character).count();
        let (before, id) = left.split_at(dot - id);
        let (secret, after) = right.split_at(right.bytes().take_while(is_token_character).count());
        (secret.len() >= SECRET_LENGTH).then_some(Candidate { before, id, secret, after })
    })
}

impl Candidate<'_> {
    fn has_token_lengths(&self) -> bool {
        self.id.len() == ID_LENGTH && self.secret.len() == SECRET_LENGTH
    }

    fn is_exact(&self) -> bool {
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric();
        self.has_token_lengths() && !self.before.ends_with(is_in_word) && !self.after.starts_with(is_in_word)
    }

    /// Whether it is a long part of a domain: another part follows, or a slash and a name.
    fn is_in_domain(&self) -> bool {
        let mut rest = self.after.bytes().skip_while(|byte| is_token_character(byte) || *byte == b'-');
        let goes_on = match (rest.next(), rest.next()) {
            (Some(b'.'), Some(next)) => is_token_character(&next),
            (Some(b'/'), Some(next)) => next.is_ascii_alphanumeric(),
            _ => false,
        };
        goes_on && !self.id.is_empty()
    }
}

fn any_text(value: &Json, holds: &impl Fn(&str) -> bool) -> bool {
    match value {
        Json::String(text) => holds(text),
        Json::Array(items) => items.iter().any(|item| any_text(item, holds)),
        Json::Object(entries) => entries.iter().any(|(key, entry)| holds(key) || any_text(entry, holds)),
        _ => false,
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

/// What a request has given that must not be shown.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The secret parts of whatever was given as a token, well formed or not.
    tokens: Vec<String>,
    /// The headers for static pods, and the passwords for registries and the proxy.
    passwords: Vec<String>,
}

impl Secrets {
    pub const HIDDEN: &str = "<redacted>";

    pub fn remember(&mut self, given: &str) {
        // Shorter text would match ordinary words.
        const SHORTEST: usize = 12;
        let parts = given.split(|letter: char| !letter.is_ascii_alphanumeric());
        for part in parts.filter(|part| part.len() >= SHORTEST).take(2) {
            self.tokens.push(part.to_owned());
        }
    }

    /// Remembers the headers for static pods in one of a request's options.
    pub fn remember_headers(&mut self, option: &Json) {
        const MOST: usize = 64;
        for value in secret_settings::header_values(option, false).into_iter().take(MOST) {
            let last_word = value.rsplit([' ', ':']).next().unwrap_or(value);
            self.remember_password(value);
            self.remember_password(last_word);
        }
    }

    pub fn remember_password(&mut self, password: &str) {
        // Shorter text would match ordinary words.
        const SHORTEST: usize = 8;
        if password.len() >= SHORTEST {
            self.passwords.push(password.to_owned());
        }
    }

    /// Whether `text` holds a token.
    pub fn are_in(&self, text: &str) -> bool {
        self.tokens.iter().any(|secret| text.len() >= secret.len() && text.contains(secret.as_str()))
    }

    /// Whether any key or text in `value` holds one.
    pub fn are_within(&self, value: &Json) -> bool {
        any_text(value, &|text| self.are_in(text))
    }

    /// `text` without these secrets, those of other settings, anything else that could be a token, and mistyped
    /// tokens that stand alone.
    pub fn hide(&self, text: &str) -> String {
        let text = &secret_settings::hide_in_text(text);
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for found in candidates(text).filter(|found| found.has_token_lengths() || !found.is_in_domain()) {
            shown.push_str(&text[done..found.before.len().max(done)]);
            shown.push_str(Self::HIDDEN);
            done = text.len() - found.after.len();
        }
        shown.push_str(&text[done..]);
        for secret in self.tokens.iter().chain(&self.passwords) {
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
            ("abcdef.ghijklmnopqrstuv", "<redacted>"),
            ("a.abcdef.ghijklmnopqrstuv.example/b", "a.<redacted>.example/b"),
            ("%3dabcdef.0123456789abcdef/a", "%3d<redacted>/a"),
            ("abcde.0123456789abcdef. Next", "<redacted>. Next"),
            ("a=abcdef.ghijklmnopqrstuvw", "a=<redacted>"),
        ];
        for (text, shown) in cases {
            assert_eq!(secrets.hide(text), shown);
        }
        for text in [
            "authorization.webhook.cacheUnauthorizedTTL",
            "app.elasticsearchcluster.example/role",
            "app.elasticsearch7cluster.example",
            "search.elasticsearchcluster-a.example",
            "app.elasticsearchcluster/role",
        ] {
            assert_eq!(secrets.hide(text), text);
        }
    }
}
