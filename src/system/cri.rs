//! The kubelet's pods, as the container runtime knows them.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use prost::Message;
use tonic::client::Grpc;
use tonic::transport::Endpoint;
use tonic::{Code, Request};
use tonic_prost::ProstCodec;

/// containerd before 1.6 and CRI-O before 1.20 have only the second.
const API_VERSIONS: [&str; 2] = ["v1", "v1alpha2"];
/// The kubelet puts it on all that it starts.
pub const POD_LABEL: &str = "io.kubernetes.pod.uid";
/// The kubelet's own limits for a call.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const LARGEST_ANSWER: usize = 16 << 20;
const SANDBOX_READY: i32 = 0;

pub struct Sandbox {
    pub id: String,
    /// With its namespace.
    pub name: String,
    pub is_running: bool,
    pub created: i64,
}

// The parts of the CRI's messages that kubejoin uses, with the field numbers of its api.proto.

#[derive(Message)]
struct SandboxList {
    #[prost(message, repeated, tag = "1")]
    items: Vec<PodSandbox>,
}

#[derive(Message)]
struct PodSandbox {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    metadata: Option<PodSandboxMetadata>,
    #[prost(int32, tag = "3")]
    state: i32,
    #[prost(int64, tag = "4")]
    created_at: i64,
    #[prost(map = "string, string", tag = "5")]
    labels: HashMap<String, String>,
}

#[derive(Message)]
struct PodSandboxMetadata {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "3")]
    namespace: String,
}

#[derive(Clone, Message)]
struct SandboxId {
    #[prost(string, tag = "1")]
    id: String,
}

pub fn sandboxes(endpoint: &str) -> io::Result<Vec<Sandbox>> {
    let list: SandboxList = call(endpoint, "ListPodSandbox", ())?;
    let mut sandboxes = Vec::new();
    for item in list.items.into_iter().filter(|item| item.labels.contains_key(POD_LABEL)) {
        let metadata = item.metadata.unwrap_or_default();
        sandboxes.push(Sandbox {
            id: item.id,
            name: format!("{}/{}", metadata.namespace, metadata.name),
            is_running: item.state == SANDBOX_READY,
            created: item.created_at,
        });
    }
    Ok(sandboxes)
}

/// Its containers go with it.
pub fn remove_sandbox(endpoint: &str, id: &str) -> io::Result<()> {
    let sandbox = SandboxId { id: id.to_owned() };
    call::<_, ()>(endpoint, "StopPodSandbox", sandbox.clone())?;
    call(endpoint, "RemovePodSandbox", sandbox)
}

fn call<Question, Answer>(endpoint: &str, method: &str, question: Question) -> io::Result<Answer>
where
    Question: Message + Clone + 'static,
    Answer: Message + Default + 'static,
{
    let address = format!("unix://{}", endpoint.strip_prefix("unix://").unwrap_or(endpoint));
    let endpoint = Endpoint::from_shared(address).map_err(io::Error::other)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        // A socket that is not there then fails the call, whose status gives the reason.
        let channel = endpoint.connect_timeout(TIME_LIMIT).timeout(TIME_LIMIT).connect_lazy();
        let mut client = Grpc::new(channel).max_decoding_message_size(LARGEST_ANSWER);
        for version in API_VERSIONS {
            let path =
                format!("/runtime.{version}.RuntimeService/{method}").parse().map_err(io::Error::other)?;
            client.ready().await.map_err(io::Error::other)?;
            match client.unary(Request::new(question.clone()), path, ProstCodec::default()).await {
                Ok(answer) => return Ok(answer.into_inner()),
                Err(status) if status.code() == Code::Unimplemented => {}
                Err(status) => return Err(io::Error::other(status.message())),
            }
        }
        Err(io::Error::other("it does not serve the CRI"))
    })
}
