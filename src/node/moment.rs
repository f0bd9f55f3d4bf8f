//! A point in a machine's uptime. Wall-clock time can jump, so it does not order starts and changes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub boot_id: String,
    /// Clock ticks since that boot, the unit of a process's start time.
    pub ticks: u64,
}

impl Moment {
    /// The same on every architecture that kubejoin is built for.
    pub const TICKS_PER_SECOND: u64 = 100;

    pub fn plus(&self, time: Duration) -> Self {
        let ticks = (time.as_secs_f64() * Self::TICKS_PER_SECOND as f64) as u64;
        Self { boot_id: self.boot_id.clone(), ticks: self.ticks.saturating_add(ticks) }
    }

    pub fn since(&self, earlier: &Self) -> Duration {
        Duration::from_secs_f64(
            self.ticks.saturating_sub(earlier.ticks) as f64 / Self::TICKS_PER_SECOND as f64,
        )
    }

    /// `later` must be of the running boot, so that any other boot is an earlier one.
    pub fn is_no_later_than(&self, later: &Self) -> bool {
        self.boot_id != later.boot_id || self.ticks <= later.ticks
    }
}
