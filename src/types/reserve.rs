//! Rules that size `kubeReserved` to a machine, as managed Kubernetes services do.

use std::str::FromStr;

use super::{Invalid, Quantity, quoted};

const GI: f64 = 1024.0 * Quantity::MI;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserve {
    /// Memory by the machine's size, as GKE did before 1.37.
    Tiered,
    /// Memory by `maxPods`, as EKS does.
    PerPod,
}

/// Each tier is how much more it covers, and the share of that.
fn in_tiers(mut amount: f64, tiers: &[(f64, f64)]) -> Quantity {
    let mut take = |(size, share): &(f64, f64)| {
        let part = amount.min(*size);
        amount -= part;
        part * share
    };
    Quantity(tiers.iter().map(&mut take).sum())
}

impl Reserve {
    /// The same under both rules.
    pub fn cpu(cpus: usize) -> Quantity {
        in_tiers(cpus as f64, &[(1.0, 0.06), (1.0, 0.01), (2.0, 0.005), (f64::INFINITY, 0.0025)])
    }

    pub fn tiered_memory(memory: Quantity) -> Quantity {
        let tiers =
            [(4.0 * GI, 0.25), (4.0 * GI, 0.2), (8.0 * GI, 0.1), (112.0 * GI, 0.06), (f64::INFINITY, 0.02)];
        if memory.0 < GI { Quantity(255.0 * Quantity::MI) } else { in_tiers(memory.0, &tiers) }
    }

    pub fn memory_for_pods(max_pods: i64) -> Quantity {
        Quantity((11.0 * max_pods as f64 + 255.0) * Quantity::MI)
    }
}

impl FromStr for Reserve {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_ascii_lowercase().replace('-', "_").as_str() {
            "tiered" => Ok(Self::Tiered),
            "per_pod" => Ok(Self::PerPod),
            _ => Err(Invalid::new(
                format!("{} is not a rule for reservations.", quoted(text)),
                "Use tiered or per_pod.",
            )),
        }
    }
}

#[test]
fn gives_the_published_amounts() {
    assert_eq!(
        [1, 2, 4, 8, 64].map(|cpus| Reserve::cpu(cpus).as_cpu()),
        ["60m", "70m", "80m", "90m", "230m"]
    );
    let memory =
        [0.5, 4.0, 8.0, 16.0, 128.0].map(|size| Reserve::tiered_memory(Quantity(size * GI)).as_memory());
    assert_eq!(memory, ["255Mi", "1024Mi", "1843Mi", "2662Mi", "9543Mi"]);
    assert_eq!(Reserve::memory_for_pods(110).as_memory(), "1465Mi");
}
