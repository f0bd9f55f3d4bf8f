//! The kubelet's pods, as the container runtime knows them.

use std::io;

use super::grpc::{self, Message};

/// containerd before 1.6 and CRI-O before 1.20 have only the second.
const API_VERSIONS: [&str; 2] = ["v1", "v1alpha2"];
/// The kubelet puts it on all that it starts.
pub const POD_LABEL: &str = "io.kubernetes.pod.uid";

pub struct Sandbox {
    pub id: String,
    /// With its namespace.
    pub name: String,
    pub is_running: bool,
    pub created: u64,
}

pub fn sandboxes(endpoint: &str) -> io::Result<Vec<Sandbox>> {
    let answer = call(endpoint, "ListPodSandbox", &[])?;
    parse_list(&answer).ok_or_else(|| io::Error::other("its list of pods cannot be read"))
}

/// Its containers go with it.
pub fn remove_sandbox(endpoint: &str, id: &str) -> io::Result<()> {
    for method in ["StopPodSandbox", "RemovePodSandbox"] {
        call(endpoint, method, &grpc::message_of(id))?;
    }
    Ok(())
}

fn call(endpoint: &str, method: &str, message: &[u8]) -> io::Result<Vec<u8>> {
    let socket = endpoint.strip_prefix("unix://").unwrap_or(endpoint);
    for version in API_VERSIONS {
        if let Some(answer) =
            grpc::call(socket, &format!("/runtime.{version}.RuntimeService/{method}"), message)?
        {
            return Ok(answer);
        }
    }
    Err(io::Error::other(format!("it refuses {method}")))
}

/// The numbers are those of `PodSandbox` in the CRI's api.proto.
fn parse_list(answer: &[u8]) -> Option<Vec<Sandbox>> {
    let mut sandboxes = Vec::new();
    for item in Message::parse(answer)?.messages(1)? {
        let metadata = item.messages(2)?.pop().unwrap_or_default();
        if item.messages(5)?.iter().any(|label| label.text(1) == POD_LABEL) {
            sandboxes.push(Sandbox {
                id: item.text(1),
                name: format!("{}/{}", metadata.text(3), metadata.text(1)),
                is_running: item.number(3) == 0,
                created: item.number(4),
            });
        }
    }
    Some(sandboxes)
}
