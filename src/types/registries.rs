//! How the container runtime reaches registries: mirrors, their CAs and passwords, and a proxy.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use x509_cert::der::EncodePem;
use x509_cert::der::pem::LineEnding;

use super::image::is_registry;
use super::{Invalid, Proxy, certificates, quoted, text_type};

/// The key of the mirrors for each registry that has none of its own.
pub const ANY_REGISTRY: &str = "*";
/// What images call Docker Hub.
pub const DOCKER_HUB: &str = "docker.io";
/// Where Docker Hub really is.
pub const DOCKER_HUB_HOST: &str = "registry-1.docker.io";

/// Each map's keys are the text of a `RegistryHost`.
#[derive(Clone, Default, Serialize)]
pub struct Registries {
    #[serde(rename = "registry_mirrors", skip_serializing_if = "BTreeMap::is_empty")]
    pub mirrors: BTreeMap<String, Vec<Mirror>>,
    /// `Some(false)` if a mirrored registry is never asked itself.
    #[serde(rename = "registry_fallback", skip_serializing_if = "Option::is_none")]
    pub fallback: Option<bool>,
    #[serde(rename = "registry_ca_certs", skip_serializing_if = "BTreeMap::is_empty")]
    pub ca_certs: BTreeMap<String, CaBundle>,
    #[serde(rename = "registry_auth", skip_serializing_if = "BTreeMap::is_empty")]
    pub logins: BTreeMap<String, Login>,
    #[serde(rename = "runtime_proxy", skip_serializing_if = "Option::is_none")]
    pub proxy: Option<Proxy>,
}

impl Registries {
    /// The options that ask something of the runtime.
    pub fn options(&self) -> Vec<&'static str> {
        let given = [
            ("registry_mirrors", !self.mirrors.is_empty()),
            ("registry_ca_certs", !self.ca_certs.is_empty()),
            ("registry_auth", !self.logins.is_empty()),
            ("runtime_proxy", self.proxy.is_some()),
        ];
        given.into_iter().filter(|(_, is_given)| *is_given).map(|(option, _)| option).collect()
    }

    pub fn falls_back(&self) -> bool {
        self.fallback != Some(false)
    }

    pub fn mirrors_of(&self, registry: &str) -> &[Mirror] {
        self.mirrors.get(registry).or_else(|| self.mirrors.get(ANY_REGISTRY)).map_or(&[], Vec::as_slice)
    }

    pub fn all_mirrors(&self) -> impl Iterator<Item = &Mirror> {
        self.mirrors.values().flatten()
    }

    /// Whether any of these settings has a part in a pull from the registry.
    pub fn bear_on(&self, registry: &str) -> bool {
        !self.mirrors_of(registry).is_empty()
            || self.ca_certs.contains_key(registry)
            || self.logins.contains_key(registry)
            || self.proxy.is_some()
    }
}

text_type! {
    /// `host` or `host:port`, in lower case.
    RegistryHost
}

impl FromStr for RegistryHost {
    type Err = Invalid;

    /// People copy it from a URL, and from Docker's config.json.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let lower = text.trim().to_ascii_lowercase();
        let address =
            lower.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
        let host = address.trim_end_matches("/v1").trim_end_matches("/v2");
        if ["index.docker.io", DOCKER_HUB_HOST].contains(&host) {
            return Ok(Self(DOCKER_HUB.to_owned()));
        }
        if !is_registry(host) {
            // What stands before an @ is a password.
            let shown = quoted(text.rsplit('@').next().unwrap_or_default());
            return Err(Invalid::new(
                format!("{shown} is not given as a registry's host."),
                "Write it like registry.example or registry.example:5000, with no user, path or wildcard.",
            ));
        }
        Ok(Self(host.to_owned()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mirror {
    pub is_https: bool,
    pub host: String,
    /// Where its registry API is, such as `/v2` or `/v2/project`.
    api_path: String,
}

impl Mirror {
    const API: &str = "/v2";

    pub fn has_path(&self) -> bool {
        self.api_path != Self::API
    }

    /// What goes before an image's name there, with its host. `None` if its API is not at `/v2`.
    pub fn repository(&self) -> Option<String> {
        let project = self.api_path.strip_prefix(Self::API)?;
        (project.is_empty() || project.starts_with('/')).then(|| format!("{}{project}", self.host))
    }
}

impl FromStr for Mirror {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if text.contains('@') {
            return Err(Invalid::new("A mirror's URL holds a user.", "Give the user in registry_auth."));
        }
        let invalid = || {
            Invalid::new(
                format!("{} is not a mirror's URL.", quoted(text)),
                "Write it like https://mirror.example or https://mirror.example:5000/project.",
            )
        };
        let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
        let is_https = scheme.eq_ignore_ascii_case("https");
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-~".contains(letter);
        if !is_https && !scheme.eq_ignore_ascii_case("http")
            || !is_registry(host)
            || !path.chars().all(is_plain)
        {
            return Err(invalid());
        }
        // A path without the API's own part is a project, as Harbor has them.
        let mut api_path = if parts.contains(&"v2") { String::new() } else { Self::API.to_owned() };
        for part in parts {
            api_path += &format!("/{part}");
        }
        Ok(Self { is_https, host: host.to_ascii_lowercase(), api_path })
    }
}

impl fmt::Display for Mirror {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_https { "https" } else { "http" };
        write!(out, "{scheme}://{}{}", self.host, if self.has_path() { &self.api_path } else { "" })
    }
}

impl Serialize for Mirror {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

text_type! {
    /// Certificates as clean PEM text.
    CaBundle
}

impl FromStr for CaBundle {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = |problem: &str| {
            Invalid::new(
                problem,
                "Give the text of the CA's certificate, from its BEGIN line to its END line.",
            )
        };
        if text.contains("PRIVATE KEY") {
            return Err(invalid("The text holds a private key, which must not leave its server."));
        }
        let each = certificates(text).map(|found| found?.to_pem(LineEnding::LF).ok());
        match each.collect::<Option<String>>() {
            None => Err(invalid("A certificate is cut short or damaged.")),
            Some(pem) if pem.is_empty() => Err(invalid("The text holds no PEM certificate.")),
            Some(pem) => Ok(Self(pem)),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Login {
    pub username: String,
    #[serde(skip)]
    pub password: String,
}

impl Login {
    /// As HTTP's basic authentication has it.
    pub fn encoded(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.username, self.password))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::assert_parses;

    #[test]
    fn hosts() {
        assert_parses::<RegistryHost>(
            &[
                ("Registry.example:5000", "registry.example:5000"),
                ("https://a.example/v2/", "a.example"),
                ("https://index.docker.io/v1/", "docker.io"),
                ("[fd00::1]:5000", "[fd00::1]:5000"),
            ],
            &["", "..", "a.example/b", "*.example", "a b", "me:pass@a.example"],
        );
    }

    #[test]
    fn mirrors() {
        assert_parses::<Mirror>(
            &[
                ("a.example", "https://a.example"),
                ("HTTP://A.example:5000/v2/", "http://a.example:5000"),
                ("https://a.example/proj/", "https://a.example/v2/proj"),
                ("https://a.example/v2/proj", "https://a.example/v2/proj"),
                ("https://a.example/api/docker/hub/v2", "https://a.example/api/docker/hub/v2"),
            ],
            &["", "ftp://a.example", "https://", "https://me:pass@a.example", "https://a.example/?x=1"],
        );
    }
}
