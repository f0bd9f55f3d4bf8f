//! Container image references.

use std::net::Ipv6Addr;
use std::str::FromStr;

use super::names::is_subdomain;
use super::{Invalid, quoted, text_type};

text_type! {
    /// `[registry[:port]/]name[:tag][@digest]`.
    Image
}

fn host_of(address: &str) -> &str {
    address.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(address, |(host, _)| host)
}

/// The name or bare address in `host:port`.
pub fn without_port(address: &str) -> &str {
    host_of(address).trim_matches(['[', ']'])
}

/// The registry that an image comes from.
pub fn registry_of(image: &str) -> &str {
    match image.split_once('/') {
        Some((first, _)) if first.contains(['.', ':']) || first == "localhost" => first,
        _ => super::DOCKER_HUB,
    }
}

pub(super) fn is_registry(text: &str) -> bool {
    let host = host_of(text);
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => is_subdomain(&host.to_ascii_lowercase()),
    }
}

fn is_component(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    text.len() <= 128
        && text.starts_with(is_plain)
        && text.chars().all(|letter| is_plain(letter) || ".-".contains(letter))
}

fn is_digest(text: &str) -> bool {
    let hex = text.split_once(':').filter(|(algorithm, hex)| {
        matches!((*algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
    });
    hex.is_some_and(|(_, hex)| hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')))
}

impl FromStr for Image {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (tagged, digest) =
            text.split_once('@').map_or((text, None), |(tagged, digest)| (tagged, Some(digest)));
        let (name, tag) = match tagged.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (tagged, None),
        };
        let path =
            name.split_once('/').filter(|(first, _)| is_registry(first)).map_or(name, |(_, path)| path);
        if name.len() <= 255
            && path.split('/').all(is_component)
            && tag.is_none_or(is_tag)
            && digest.is_none_or(is_digest)
        {
            return Ok(Self(text.to_owned()));
        }
        Err(Invalid::new(
            format!("{} is not an image reference.", quoted(text)),
            "Write it like registry.example/pause:3.10, with a lower-case name and no scheme.",
        ))
    }
}

#[test]
fn parses() {
    let pinned = format!("a.example:5000/k8s/pause:3.9@sha256:{}", "0".repeat(64));
    super::assert_parses::<Image>(
        &[("pause", "pause"), (&pinned, &pinned), ("[::1]:5000/a__b:V_1", "[::1]:5000/a__b:V_1")],
        &["https://a.example/pause", "a.example/Pause", "pause:", "a//b", "a b", "pause@sha256:12", "a/b..c"],
    );
}
