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
    pub join_timeout: Duration,
    pub health_timeout: Duration,
    pub health_period: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        let [join_timeout, health_timeout, health_period] = [600, 120, 10].map(Duration::from_secs);
        Self {
            join: true,
            restart: true,
            refresh: false,
            retry: false,
            upgrade: false,
            drain: None,
            join_timeout,
            health_timeout,
            health_period,
        }
    }
}

#[derive(Clone, Copy)]
pub struct DrainPolicy {
    pub consent: Consent,
    pub time_limit: Duration,
}

impl Default for DrainPolicy {
    fn default() -> Self {
        Self { consent: Consent::default(), time_limit: Duration::from_secs(300) }
    }
}
