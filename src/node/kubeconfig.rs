//! A kubeconfig file.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FileError, Files, Seen};

#[derive(Deserialize)]
pub struct Kubeconfig {
    kind: Option<String>,
    clusters: Option<IgnoredAny>,
    users: Option<Vec<NamedUser>>,
}

#[derive(Deserialize)]
struct NamedUser {
    user: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct User {
    pub client_certificate: Option<String>,
    pub client_certificate_data: Option<String>,
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<String>,
    password: Option<String>,
    exec: Option<IgnoredAny>,
    auth_provider: Option<IgnoredAny>,
}

impl Kubeconfig {
    pub fn read(files: &dyn Files, path: &str) -> Seen<Self> {
        files.bytes(path).parsed(|bytes| {
            // serde's own message can quote a key or a token.
            let refusal = |line| FileError::content(path, line, "this is not a kubeconfig that can be read");
            let config: Self = serde_yaml::from_slice(&bytes)
                .map_err(|error| refusal(error.location().map_or(1, |place| place.line())))?;
            let is_one = match &config.kind {
                Some(kind) => kind == "Config",
                None => config.users.is_some() || config.clusters.is_some(),
            };
            if is_one { Ok(config) } else { Err(refusal(1)) }
        })
    }

    pub fn users(&self) -> impl Iterator<Item = &User> {
        self.users.iter().flatten().filter_map(|named| named.user.as_ref())
    }
}

impl User {
    /// Whether it signs in by anything but a certificate.
    pub fn has_other_credentials(&self) -> bool {
        let texts = [&self.token, &self.token_file, &self.password];
        texts.into_iter().flatten().any(|text| !text.is_empty())
            || self.exec.is_some()
            || self.auth_provider.is_some()
    }
}
