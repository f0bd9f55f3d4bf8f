//! What the kubelet keeps from pods.

use serde_json::Value as Json;

use super::{Effective, text_of};
use crate::catalog::field;
use crate::types::{CpuList, Quantity};

/// Zero for what is no quantity, which has its own finding.
pub fn amount(value: &Json) -> f64 {
    text_of(value).parse::<Quantity>().map_or(0.0, |quantity| quantity.0)
}

impl Effective<'_> {
    /// The sum of `kubeReserved` and `systemReserved`.
    pub fn reserved(&self, resource: &str) -> f64 {
        [field::KUBE_RESERVED, field::SYSTEM_RESERVED]
            .iter()
            .map(|name| amount(&self.get(name)[resource]))
            .sum()
    }

    /// A list of reserved CPUs replaces both reservations.
    pub fn reserved_cpu(&self) -> f64 {
        self.text(field::RESERVED_SYSTEM_CPUS)
            .parse::<CpuList>()
            .map_or_else(|_| self.reserved("cpu"), |list| list.0.len() as f64)
    }

    /// Null if there is none.
    pub fn hard_threshold(&self, signal: &str) -> Json {
        match self.get(field::EVICTION_HARD)[signal].take() {
            Json::Null if self.merges_eviction_defaults() => {
                self.default(field::EVICTION_HARD)[signal].take()
            }
            threshold => threshold,
        }
    }

    /// The hard threshold in bytes.
    pub fn kept_free(&self, signal: &str, capacity: Quantity) -> f64 {
        threshold_of(&self.hard_threshold(signal), capacity)
    }
}

/// An eviction threshold as an amount. The kubelet keeps a share in 32 bits, and takes 100% for none.
pub fn threshold_of(threshold: &Json, capacity: Quantity) -> f64 {
    match threshold.as_str().and_then(|text| text.strip_suffix('%')?.parse::<f32>().ok()) {
        Some(100.0) => 0.0,
        Some(percent) => (capacity.0 * f64::from(percent / 100.0)).floor(),
        None => amount(threshold),
    }
}
