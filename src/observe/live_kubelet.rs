//! What the running kubelet was started with, and what it says of itself.

use std::time::SystemTime;

use super::Observed;
use crate::document::Value;
use crate::node::{KUBELET, Moment};
use crate::system::{ApiError, Host};
use crate::systemd::Argument;

#[derive(Default)]
pub struct LiveKubelet {
    pub started: Option<SystemTime>,
    pub arguments: Option<Vec<Argument>>,
    /// Only an administrator may ask for it.
    pub configz: Option<Result<Value, ApiError>>,
}

impl LiveKubelet {
    pub fn read(host: Option<&dyn Host>, observed: &Observed) -> Self {
        let Some((host, running)) = host.zip(observed.running.as_ref()) else { return Self::default() };
        let cluster = observed.asked_cluster();
        let configz = cluster.map(|cluster| &cluster.access).filter(|access| access.is_admin).map(|access| {
            let answer = access.client(host).get(&format!("{}/proxy/configz", access.path()))?;
            Ok(Value::from(&answer["kubeletconfig"]))
        });
        Self {
            started: running
                .uptime_since(KUBELET, &Moment::default())
                .and_then(|uptime| observed.time.checked_sub(uptime)),
            arguments: host.arguments(KUBELET).map(|words| Argument::of_process(&words)),
            configz,
        }
    }
}
