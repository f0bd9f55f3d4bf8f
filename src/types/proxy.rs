//! The proxy that the container runtime pulls images through.

use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::image::is_registry;
use super::{Invalid, Secrets};

#[derive(Clone, Default, Serialize)]
pub struct Proxy {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<ProxyUrl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub https: Option<ProxyUrl>,
    /// What is reached without it.
    pub no_proxy: Vec<String>,
}

/// It has no `Display`, and is serialised without its user.
#[derive(Clone, PartialEq, Eq)]
pub struct ProxyUrl {
    scheme: String,
    /// With the password, and escaped as a URL needs it.
    user: Option<String>,
    pub host: String,
}

impl ProxyUrl {
    pub fn reveal(&self) -> String {
        self.with_user(self.user.as_deref())
    }

    pub fn password(&self) -> Option<&str> {
        Some(self.user.as_ref()?.split_once(':')?.1)
    }

    fn with_user(&self, user: Option<&str>) -> String {
        let user = user.map(|user| format!("{user}@")).unwrap_or_default();
        format!("{}://{user}{}", self.scheme, self.host)
    }
}

impl FromStr for ProxyUrl {
    type Err = Invalid;

    /// The text is never shown, since it can hold a password.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let scheme = scheme.to_ascii_lowercase();
        let (user, host) = match rest.rsplit_once('@') {
            Some((user, host)) => (Some(escaped(user)), host),
            None => (None, rest),
        };
        let host = host.trim_end_matches('/').to_ascii_lowercase();
        if !["http", "https", "socks5"].contains(&scheme.as_str()) || !is_registry(&host.replace('_', "-")) {
            return Err(Invalid::new(
                "This is not a proxy's URL.",
                "Write it like http://proxy.example:3128 or http://user:password@proxy.example:3128.",
            ));
        }
        Ok(Self { scheme, user, host })
    }
}

/// Go ignores a proxy whose URL it cannot parse. An escape that is there already stays.
fn escaped(user: &str) -> String {
    let bytes = user.as_bytes();
    let mut text = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        let has_digits =
            bytes.get(index + 1..index + 3).is_some_and(|two| two.iter().all(u8::is_ascii_hexdigit));
        if byte.is_ascii_alphanumeric() || b"-._~:".contains(byte) || *byte == b'%' && has_digits {
            text.push(char::from(*byte));
        } else {
            text += &format!("%{byte:02X}");
        }
    }
    text
}

impl Serialize for ProxyUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.with_user(self.user.as_ref().map(|_| Secrets::HIDDEN)))
    }
}

#[test]
fn a_password_is_escaped_once() {
    let cases = [
        ("proxy.example:3128", "http://proxy.example:3128"),
        ("HTTP://me:p@ss/w rd%@Proxy.example/", "http://me:p%40ss%2Fw%20rd%25@proxy.example"),
        ("http://me:p%40ss@proxy.example", "http://me:p%40ss@proxy.example"),
    ];
    for (text, written) in cases {
        assert_eq!(text.parse::<ProxyUrl>().map(|url| url.reveal()).as_deref(), Ok(written));
    }
    for text in ["", "ftp://proxy.example", "http://proxy.example/pac", "http://me:secret"] {
        assert!(text.parse::<ProxyUrl>().is_err(), "{text} was accepted");
    }
}
