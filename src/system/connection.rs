//! Where a server is, who vouches for it, and what kubejoin signs in with.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::files::{FileError, Files, paths};
use crate::node::Kubeconfig;

#[derive(Clone)]
pub struct Connection {
    pub server: String,
    pub authority: Authority,
    pub identity: Identity,
    /// A kubeconfig's own, which beats the proxy variables.
    pub proxy: Option<String>,
}

#[derive(Clone)]
pub enum Authority {
    /// The certificate is not checked.
    Anyone,
    /// Those that the machine trusts.
    System,
    Pem(String),
}

#[derive(Clone, PartialEq)]
pub enum Identity {
    Anonymous,
    Token(String),
    /// Both as PEM.
    Certificate {
        certificate: String,
        key: String,
    },
    /// By a program, a provider or a password, which kubejoin does not use.
    Unsupported,
}

impl Connection {
    pub fn anonymous(server: String, authority: Authority) -> Self {
        Self { server, authority, identity: Identity::Anonymous, proxy: None }
    }

    pub fn read(files: &dyn Files, path: &str) -> Result<Self, FileError> {
        Self::of(&Kubeconfig::read(files, path).known()?.ok_or_else(|| missing(path))?, files, path)
    }

    /// The current context of the kubeconfig at `path`.
    pub fn of(config: &Kubeconfig, files: &dyn Files, path: &str) -> Result<Self, FileError> {
        let refusal = |problem: &str| FileError::content(path, 1, problem);
        let read = |named: &Option<String>| {
            let file = given(named).map(|file| paths::absolute(file, paths::parent(path)));
            file.map(|file| files.lossy_text(&file).known()?.ok_or_else(|| missing(&file))).transpose()
        };
        let pem = |data: &Option<String>, file| match given(data) {
            Some(data) => match BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()) {
                Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
                Err(_) => Err(refusal("a certificate or key in it is not base64")),
            },
            None => read(file),
        };
        let (cluster, user) = config.current();
        let cluster = cluster.ok_or_else(|| refusal("its current context names no cluster"))?;
        let server = given(&cluster.server).filter(|server| server.starts_with("https://"));
        let server = server.ok_or_else(|| refusal("its server is not an https URL"))?;
        if given(&cluster.tls_server_name).is_some() {
            return Err(refusal("kubejoin does not support tls-server-name"));
        }
        let authority = match pem(&cluster.certificate_authority_data, &cluster.certificate_authority)? {
            Some(pem) => Authority::Pem(pem),
            None if cluster.insecure_skip_tls_verify == Some(true) => Authority::Anyone,
            None => Authority::System,
        };
        let mut identity = Identity::Anonymous;
        if let Some(user) = user {
            let pair = pem(&user.client_certificate_data, &user.client_certificate)?
                .zip(pem(&user.client_key_data, &user.client_key)?);
            identity = match (pair, read(&user.token_file)?.or(given(&user.token).map(str::to_owned))) {
                (Some((certificate, key)), _) => Identity::Certificate { certificate, key },
                (_, Some(token)) => Identity::Token(token.trim().to_owned()),
                _ if user.has_other_credentials() => Identity::Unsupported,
                _ => Identity::Anonymous,
            };
        }
        let proxy = given(&cluster.proxy_url).map(str::to_owned);
        Ok(Self { server: server.trim_end_matches('/').to_owned(), authority, identity, proxy })
    }

    /// For messages. A URL's user, path and query can hold secrets.
    pub fn host(&self) -> &str {
        let authority =
            self.server.trim_start_matches("https://").split(['/', '?']).next().unwrap_or_default();
        authority.rsplit('@').next().unwrap_or_default()
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn missing(path: &str) -> FileError {
    FileError::to("read", path)(std::io::ErrorKind::NotFound.into())
}
