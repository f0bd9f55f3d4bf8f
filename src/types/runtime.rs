//! Container runtimes and cgroup drivers.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::{Invalid, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    Containerd,
    Crio,
    Docker,
}

impl FromStr for Runtime {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_ascii_lowercase().replace('_', "-").as_str() {
            "containerd" | "cri-containerd" => Ok(Self::Containerd),
            "crio" | "cri-o" => Ok(Self::Crio),
            "docker" | "cri-dockerd" => Ok(Self::Docker),
            _ => Err(Invalid::new(
                format!("{} is not a known container runtime.", quoted(text)),
                "Use containerd, crio or docker, or give another runtime's socket as cri_socket.",
            )),
        }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Containerd => "containerd",
            Self::Crio => "crio",
            Self::Docker => "docker",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CgroupDriver {
    Systemd,
    Cgroupfs,
}

impl CgroupDriver {
    /// A runtime takes the name only in lower case.
    pub fn named_exactly(name: &str) -> Option<Self> {
        name.parse().ok().filter(|driver: &Self| driver.to_string() == name)
    }
}

impl FromStr for CgroupDriver {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_ascii_lowercase().as_str() {
            "systemd" => Ok(Self::Systemd),
            "cgroupfs" => Ok(Self::Cgroupfs),
            _ => Err(Invalid::new(
                format!("{} is not a cgroup driver.", quoted(text)),
                "Use systemd or cgroupfs.",
            )),
        }
    }
}

impl fmt::Display for CgroupDriver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Systemd => "systemd",
            Self::Cgroupfs => "cgroupfs",
        })
    }
}
