//! Lists and removes the kubelet's pods while the kubelet is stopped.

use std::{fmt, io};

use super::cri::POD_LABEL;
use super::{Host, Sandbox};

/// The kubelet's own default.
const USUAL_ENDPOINT: &str = "unix:///run/containerd/containerd.sock";

#[derive(Clone)]
pub enum PodRuntime {
    Cri(String),
    /// dockershim is a part of the kubelet, so Docker itself is asked.
    Docker,
}

impl PodRuntime {
    pub fn at(endpoint: Option<String>) -> Self {
        match endpoint {
            Some(endpoint) if endpoint.ends_with("/dockershim.sock") => Self::Docker,
            endpoint => Self::Cri(endpoint.unwrap_or(USUAL_ENDPOINT.to_owned())),
        }
    }

    /// The newest come first, since the network plugin's pod is among the oldest and the others need it to go.
    pub fn pods(&self, host: &dyn Host) -> io::Result<Vec<Sandbox>> {
        let mut pods = match self {
            Self::Cri(endpoint) => host.sandboxes(endpoint)?,
            Self::Docker => {
                let filter = format!("--filter=label={POD_LABEL}");
                let listed = docker(
                    host,
                    &["docker", "ps", "--all", &filter, "--format={{.ID}} {{.Names}} {{.Status}}"],
                )?;
                listed.lines().filter_map(docker_container).collect()
            }
        };
        pods.sort_by_key(|pod| std::cmp::Reverse(pod.created));
        Ok(pods)
    }

    pub fn remove(&self, host: &dyn Host, pod: &Sandbox) -> io::Result<()> {
        match self {
            Self::Cri(endpoint) => host.remove_sandbox(endpoint, &pod.id),
            Self::Docker => {
                docker(host, &["docker", "stop", &pod.id])?;
                docker(host, &["docker", "rm", "--volumes", &pod.id]).map(drop)
            }
        }
    }
}

impl fmt::Display for PodRuntime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cri(endpoint) => write!(out, "The container runtime at {endpoint}"),
            Self::Docker => out.write_str("Docker"),
        }
    }
}

fn docker(host: &dyn Host, command: &[&str]) -> io::Result<String> {
    let answer = host.ask(command).known().map_err(io::Error::other)?;
    answer.ok_or_else(|| io::Error::other("docker is not installed"))
}

fn docker_container(line: &str) -> Option<Sandbox> {
    let mut words = line.split(' ');
    let (id, name) = (words.next()?.to_owned(), words.next()?.to_owned());
    Some(Sandbox { id, name, is_running: words.next() == Some("Up"), created: 0 })
}
