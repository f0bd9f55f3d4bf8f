//! Something in a runtime's config that keeps pods from starting, or that the runtime ignores.

use std::fmt;

use crate::finding::Source;

/// It quotes names, but no other value, since the file can hold registry passwords.
#[derive(Clone, PartialEq)]
pub struct RuntimeFault {
    pub source: Source,
    pub problem: String,
    pub harm: Harm,
    pub remedy: String,
    /// Whether `configure_runtime` puts it right.
    pub is_repairable: bool,
}

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    NoDaemon,
    NoCri,
    NoPods,
    SomePods,
    /// The daemon refuses most such files, but not all.
    LikelyNoDaemon,
    Ignored,
}

impl RuntimeFault {
    /// `key` is where the name stands.
    pub(super) fn unknown_driver(key: &str, source: Source) -> Self {
        Self {
            source,
            problem: format!("{key} is neither systemd nor cgroupfs"),
            harm: Harm::NoDaemon,
            remedy: "Write one of those, in lower case".to_owned(),
            is_repairable: true,
        }
    }
}

impl Harm {
    pub fn stops_cri(self) -> bool {
        self <= Self::NoCri
    }

    pub fn stops_all_pods(self) -> bool {
        self <= Self::NoPods
    }
}

impl fmt::Display for Harm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NoDaemon => "the runtime does not start",
            Self::LikelyNoDaemon => "the runtime is unlikely to start",
            Self::NoCri => "containerd runs without its CRI plugin, which the kubelet needs",
            Self::NoPods => "no pod starts",
            Self::SomePods => "no pod of that RuntimeClass starts",
            Self::Ignored => "containerd ignores settings there",
        })
    }
}

impl fmt::Display for RuntimeFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, line {}: {}, so {}.", self.source.file, self.source.line, self.problem, self.harm)
    }
}
