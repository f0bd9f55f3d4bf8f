//! The services that have not started since their files changed.

use serde::{Deserialize, Serialize};

use crate::node::{KUBELET, Moment};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Restart {
    pub service: String,
    /// When the change was complete. Until then no start counts.
    pub since: Option<Moment>,
    pub daemon_reload: bool,
    /// Whether `systemctl reload` is enough.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_reload: bool,
    pub remove_while_stopped: Vec<String>,
}

impl Restart {
    pub fn restarts_runtime(&self) -> bool {
        self.service != KUBELET && !self.only_reload
    }
}

/// Makes a service due from now on, and keeps the list in the order of restarting.
pub fn require(restarts: &mut Vec<Restart>, service: &str, daemon_reload: bool, state_files: &[String]) {
    let earlier = restarts.extract_if(.., |restart| restart.service == service).last();
    let mut restart = earlier.unwrap_or_else(|| Restart {
        service: service.to_owned(),
        since: None,
        daemon_reload,
        only_reload: false,
        remove_while_stopped: Vec::new(),
    });
    restart.since = None;
    restart.only_reload = false;
    restart.daemon_reload |= daemon_reload;
    restart.remove_while_stopped.extend_from_slice(state_files);
    restart.remove_while_stopped.sort();
    restart.remove_while_stopped.dedup();
    // Each comes after what it talks to.
    let rank = |service: &str| (service == KUBELET, crate::runtime::restart_rank(service));
    restarts.insert(restarts.partition_point(|other| rank(&other.service) <= rank(service)), restart);
}

/// Like `require`, for a file that the service reads again when it is told to.
pub fn require_reload(restarts: &mut Vec<Restart>, service: &str) {
    let only_reload = restarts.iter().all(|restart| restart.service != service || restart.only_reload);
    require(restarts, service, false, &[]);
    for restart in restarts.iter_mut().filter(|restart| restart.service == service) {
        restart.only_reload = only_reload;
    }
}
