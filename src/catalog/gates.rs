//! The kubelet's feature gates.

use std::sync::LazyLock;

use super::{Named, Presence, Release, Releases, find, gate, rows};

#[derive(Debug)]
pub struct Gate {
    pub name: &'static str,
    pub releases: Releases,
    pub stage: Stage,
    pub default: bool,
    /// Setting it to anything but its default stops the kubelet.
    pub locked: bool,
    /// Gates that must be on while this one is.
    pub requires: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Alpha,
    Beta,
    Ga,
    Deprecated,
    /// `AllAlpha` or `AllBeta`, which sets every gate of that stage that is not set by name.
    Group,
}

pub static GATES: &[Gate] = table!(Gate, "gates");

static PATCH_DEPENDENT: &[Named] = table!(Named, "patch_dependent_gates");

impl Gate {
    pub fn find(name: &str, release: Release) -> Option<&'static Self> {
        find(GATES, name, release)
    }

    pub fn presence(name: &str, release: Release) -> Presence<Self> {
        Presence::among(rows(GATES, name), release)
    }

    /// The gates of `release` that depend on others.
    pub fn with_requirements(release: Release) -> impl Iterator<Item = &'static Self> {
        static ROWS: LazyLock<Vec<&Gate>> =
            LazyLock::new(|| GATES.iter().filter(|gate| !gate.requires.is_empty()).collect());
        ROWS.iter().copied().filter(move |gate| gate.releases.contains(release))
    }

    /// Whether the gate appeared or changed in a patch release of `release`.
    pub fn depends_on_patch(name: &str, release: Release) -> bool {
        PATCH_DEPENDENT.iter().any(|row| row.name == name && row.releases.contains(release))
    }
}

impl Stage {
    /// The gate that sets all gates of this stage.
    pub fn group(self) -> Option<&'static str> {
        match self {
            Self::Alpha => Some(gate::ALL_ALPHA),
            Self::Beta => Some(gate::ALL_BETA),
            _ => None,
        }
    }
}
