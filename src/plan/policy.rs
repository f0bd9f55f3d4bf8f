//! What the caller lets a run do.

use std::time::Duration;

use crate::cluster::pods::Consent;

/// What `converge` may do, and how long it waits.
#[derive(Clone, Copy)]
pub struct Policy {
    pub join: bool,
    pub restart: bool,
    pub refresh: bool,
    pub retry: bool,
    pub upgrade: bool,
    pub drain: Option<DrainPolicy>,
    pub always_drain: bool,
    pub wait_ready: bool,
    /// `None` unless the caller gave one.
    pub join_timeout: Option<Duration>,
    pub health_timeout: Duration,
    pub health_period: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            join: true,
            restart: true,
            refresh: false,
            retry: false,
            upgrade: false,
            drain: None,
            always_drain: false,
            wait_ready: false,
            join_timeout: None,
            health_timeout: Duration::from_secs(120),
            health_period: Duration::from_secs(10),
        }
    }
}

#[derive(Clone, Copy)]
pub struct DrainPolicy {
    pub consent: Consent,
    /// `None` is no limit.
    pub time_limit: Option<Duration>,
}

impl Default for DrainPolicy {
    fn default() -> Self {
        Self::new(Consent::default(), Self::USUAL_TIMEOUT)
    }
}

impl DrainPolicy {
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(300);

    /// A timeout of zero means no limit, as it does for kubectl.
    pub fn new(consent: Consent, timeout: Duration) -> Self {
        let time_limit = if timeout.is_zero() { None } else { Some(timeout) };
        Self { consent, time_limit }
    }
}
