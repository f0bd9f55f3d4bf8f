//! Calls to the API server, and what their answers mean.

use std::fmt;
use std::time::Duration;

use serde_json::Value as Json;

use super::Connection;
use crate::system::Host;

/// For a server that is busy or failing. One that does not answer is not asked again.
const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 400;

pub struct Call<'a> {
    pub connection: &'a Connection,
    pub method: &'static str,
    pub path: &'a str,
    pub body: Option<&'a Json>,
}

#[derive(Default)]
pub struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
    pub retry_after: Option<Duration>,
    /// The server's clock.
    pub date: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ApiError {
    /// No whole answer came, or one that is not an API server's.
    Unreachable(String),
    /// The server's certificate is not the cluster's, or not for this address.
    Untrusted(String),
    /// The server's certificate is not valid at this machine's time.
    OutOfDate(String),
    /// kubejoin cannot make this call.
    Unsupported(String),
    Refused(u16, String),
}

impl ApiError {
    pub fn status(&self) -> Option<u16> {
        if let Self::Refused(status, _) = self { Some(*status) } else { None }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(status, message) if message.is_empty() => write!(out, "it answers {status}"),
            Self::Refused(status, message) => write!(out, "it answers {status}, {message}"),
            Self::Unreachable(cause)
            | Self::Untrusted(cause)
            | Self::OutOfDate(cause)
            | Self::Unsupported(cause) => out.write_str(cause),
        }
    }
}

impl Answer {
    pub fn json(&self) -> Result<Json, ApiError> {
        let json = serde_json::from_slice(&self.body).ok().filter(Json::is_object);
        json.ok_or_else(|| ApiError::Unreachable("its answer is not a JSON object".into()))
    }

    fn accepted(self) -> Result<Self, ApiError> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let status = self.json().unwrap_or_default();
        let message = status["message"].as_str().unwrap_or_default().trim_end_matches('.');
        Err(ApiError::Refused(self.status, message.chars().take(LONGEST_MESSAGE).collect()))
    }
}

#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub host: &'a dyn Host,
    pub connection: &'a Connection,
}

impl Client<'_> {
    pub fn call_once(
        &self,
        method: &'static str,
        path: &str,
        body: Option<&Json>,
    ) -> Result<Answer, ApiError> {
        self.host.api(&Call { connection: self.connection, method, path, body })?.accepted()
    }

    pub fn call(&self, method: &'static str, path: &str, body: Option<&Json>) -> Result<Answer, ApiError> {
        for attempt in 1..ATTEMPTS {
            let answer = self.host.api(&Call { connection: self.connection, method, path, body })?;
            if answer.status != 429 && answer.status < 500 {
                return answer.accepted();
            }
            self.host.sleep(answer.retry_after.unwrap_or(PAUSE * attempt).min(LONGEST_PAUSE));
        }
        self.call_once(method, path, body)
    }

    pub fn get(&self, path: &str) -> Result<Json, ApiError> {
        self.call("GET", path, None)?.json()
    }

    /// `None` if the server says that there is no such object.
    pub fn find(&self, path: &str) -> Result<Option<Json>, ApiError> {
        match self.get(path) {
            Err(ApiError::Refused(404, _)) => Ok(None),
            found => found.map(Some),
        }
    }

    /// One key of a ConfigMap in kube-system. A name that does not exist is forbidden, not missing.
    pub fn config(&self, name: &str, key: &str) -> Result<Option<String>, ApiError> {
        match self.get(&format!("/api/v1/namespaces/kube-system/configmaps/{name}")) {
            Err(ApiError::Refused(403 | 404, _)) => Ok(None),
            found => Ok(found?["data"][key].as_str().map(str::to_owned)),
        }
    }
}
