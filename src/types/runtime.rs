//! Container runtimes and cgroup drivers.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::{Invalid, Socket, quoted};
use crate::catalog::{Behaviour, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    Containerd,
    Crio,
    Docker,
}

impl Runtime {
    /// The socket that the runtime listens on unless it is told otherwise.
    pub fn socket(self, release: Release) -> Socket {
        Socket::at(match self {
            Self::Containerd => "/run/containerd/containerd.sock",
            Self::Crio => "/var/run/crio/crio.sock",
            Self::Docker if release.has(Behaviour::Dockershim) => "/var/run/dockershim.sock",
            Self::Docker => "/var/run/cri-dockerd.sock",
        })
    }

    /// The runtime that a socket's name points to.
    pub fn behind(socket: &Socket) -> Option<Self> {
        match socket.rsplit('/').next()? {
            "containerd.sock" => Some(Self::Containerd),
            "crio.sock" => Some(Self::Crio),
            "dockershim.sock" | "cri-dockerd.sock" => Some(Self::Docker),
            _ => None,
        }
    }

    /// The program that serves CRI.
    pub fn program(self) -> &'static str {
        match self {
            Self::Containerd => "containerd",
            Self::Crio => "crio",
            Self::Docker => "cri-dockerd",
        }
    }

    /// The key and file that usually hold the runtime's cgroup driver.
    pub fn cgroup_driver_key(self) -> &'static str {
        match self {
            Self::Containerd => "SystemdCgroup in /etc/containerd/config.toml",
            Self::Crio => "cgroup_manager in /etc/crio/crio.conf",
            Self::Docker => "native.cgroupdriver under exec-opts in /etc/docker/daemon.json",
        }
    }

    /// The key and file that usually hold the runtime's sandbox image.
    pub fn pause_image_key(self) -> &'static str {
        match self {
            Self::Containerd => {
                "sandbox_image (pinned_images.sandbox in config version 3) in /etc/containerd/config.toml"
            }
            Self::Crio => "pause_image in /etc/crio/crio.conf",
            Self::Docker => "--pod-infra-container-image in cri-docker.service",
        }
    }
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
