//! Calls to the container runtime, over the CRI on its socket.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

use prost::Message;
use serde_json::Value as Json;
use tonic::client::Grpc;
use tonic::transport::Endpoint;
use tonic::{Code, Request};
use tonic_prost::ProstCodec;

use super::cri_messages::{
    LinuxPodSandboxConfig, LinuxSandboxSecurityContext, ListPodSandboxRequest, ListPodSandboxResponse,
    NODE_NAMESPACE, NamespaceOption, PodSandboxConfig, PodSandboxFilter, PodSandboxMetadata,
    PullImageRequest, RunPodSandboxRequest, RuntimeConfigResponse, SANDBOX_READY, SYSTEMD_DRIVER,
    StatusRequest, StatusResponse, Text, VersionResponse,
};
use crate::types::{CgroupDriver, RuntimeVersion};

/// containerd before 1.6 and CRI-O before 1.20 have only the second.
const API_VERSIONS: [&str; 2] = ["v1", "v1alpha2"];
/// The kubelet puts it on all that it starts.
pub const POD_LABEL: &str = "io.kubernetes.pod.uid";
const TEST_LABEL: &str = "kubejoin/test-sandbox";
/// A question takes milliseconds.
const QUESTION_TIME_LIMIT: Duration = Duration::from_secs(5);
/// The kubelet's own limits for a call.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Enough for the pause image, which has less than a megabyte.
const PULL_TIME_LIMIT: Duration = Duration::from_secs(20);
const LARGEST_ANSWER: usize = 16 << 20;

pub struct Sandbox {
    pub id: String,
    /// With its namespace.
    pub name: String,
    pub is_running: bool,
    pub created: i64,
}

/// What a running runtime says of itself. A value that it does not tell is `None`.
#[derive(Clone, Default)]
pub struct RuntimeAnswer {
    pub version: Option<RuntimeVersion>,
    pub cgroup_driver: Option<CgroupDriver>,
    pub pause_image: Option<String>,
    /// The IDs of the sandboxes that kubejoin has started.
    pub test_sandboxes: Vec<String>,
}

/// Only these values leave this file, since the rest of the answer can hold passwords.
pub fn ask(endpoint: &str) -> io::Result<RuntimeAnswer> {
    let version: VersionResponse = call(endpoint, "RuntimeService/Version", (), QUESTION_TIME_LIMIT)?;
    let status: StatusResponse =
        call(endpoint, "RuntimeService/Status", StatusRequest { verbose: true }, QUESTION_TIME_LIMIT)?;
    let mut conditions = status.status.iter().flat_map(|status| &status.conditions);
    if let Some(unready) = conditions.find(|condition| condition.kind == "RuntimeReady" && !condition.status)
    {
        return Err(io::Error::other(format!("it is not ready: {}", unready.message)));
    }
    let config: Json =
        status.info.get("config").and_then(|config| serde_json::from_str(config).ok()).unwrap_or_default();
    let cgroup_driver = match call(endpoint, "RuntimeService/RuntimeConfig", (), QUESTION_TIME_LIMIT) {
        Ok(RuntimeConfigResponse { linux }) => {
            linux.map(|linux| driver(linux.cgroup_driver == SYSTEMD_DRIVER))
        }
        Err(error) if error.kind() == ErrorKind::Unsupported => driver_in(&config),
        Err(error) => return Err(error),
    };
    let selector = HashMap::from([(TEST_LABEL.to_owned(), "true".to_owned())]);
    Ok(RuntimeAnswer {
        // cri-dockerd gives Docker's version, which is not its own.
        version: if version.runtime_name == "docker" { None } else { version.runtime_version.parse().ok() },
        cgroup_driver,
        pause_image: config["sandboxImage"].as_str().filter(|image| !image.is_empty()).map(str::to_owned),
        test_sandboxes: list(endpoint, selector, QUESTION_TIME_LIMIT)?
            .into_iter()
            .map(|found| found.id)
            .collect(),
    })
}

fn driver(is_systemd: bool) -> CgroupDriver {
    if is_systemd { CgroupDriver::Systemd } else { CgroupDriver::Cgroupfs }
}

/// containerd 1.x tells its driver only among the options of its default handler.
fn driver_in(config: &Json) -> Option<CgroupDriver> {
    let handler = &config["containerd"]["runtimes"][config["containerd"]["defaultRuntimeName"].as_str()?];
    let mut options = handler["options"].as_object().into_iter().flatten();
    match options.find(|(key, _)| key.eq_ignore_ascii_case("SystemdCgroup")) {
        Some((_, value)) => value.as_bool().map(driver),
        None => handler["runtimeType"].as_str()?.starts_with("io.containerd.runc.").then(|| driver(false)),
    }
}

pub fn sandboxes(endpoint: &str) -> io::Result<Vec<Sandbox>> {
    list(endpoint, HashMap::new(), TIME_LIMIT)
}

fn list(endpoint: &str, selector: HashMap<String, String>, limit: Duration) -> io::Result<Vec<Sandbox>> {
    let filter = Some(PodSandboxFilter { label_selector: selector.clone() });
    let list: ListPodSandboxResponse =
        call(endpoint, "RuntimeService/ListPodSandbox", ListPodSandboxRequest { filter }, limit)?;
    let mut sandboxes = Vec::new();
    for item in list.items {
        // What is listed gets removed, so the runtime's filter is not relied on.
        if !item.labels.contains_key(POD_LABEL) || selector.keys().any(|key| !item.labels.contains_key(key)) {
            continue;
        }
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

/// On the host's network, which needs no plugin. The runtime pulls its pause image, if it lacks that.
pub fn run_test_sandbox(endpoint: &str, cgroup_parent: &str) -> io::Result<()> {
    // The runtime may still hold the name for a call that was cut short.
    let uid = format!("kubejoin-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
    let labels =
        [(TEST_LABEL, "true"), (POD_LABEL, &uid)].map(|(key, value)| (key.to_owned(), value.to_owned()));
    let config = PodSandboxConfig {
        metadata: Some(PodSandboxMetadata { name: "test".to_owned(), uid, namespace: "kubejoin".to_owned() }),
        labels: labels.into(),
        linux: Some(LinuxPodSandboxConfig {
            cgroup_parent: cgroup_parent.to_owned(),
            security_context: Some(LinuxSandboxSecurityContext {
                namespace_options: Some(NamespaceOption { network: NODE_NAMESPACE }),
            }),
        }),
    };
    let request = RunPodSandboxRequest { config: Some(config) };
    call(endpoint, "RuntimeService/RunPodSandbox", request, TIME_LIMIT)
}

/// Its containers go with it.
pub fn remove_sandbox(endpoint: &str, id: &str) -> io::Result<()> {
    let sandbox = Text { text: id.to_owned() };
    call::<_, ()>(endpoint, "RuntimeService/StopPodSandbox", sandbox.clone(), TIME_LIMIT)?;
    call(endpoint, "RuntimeService/RemovePodSandbox", sandbox, TIME_LIMIT)
}

/// With no credentials, as the runtime pulls its pause image.
pub fn pull_image(endpoint: &str, image: &str) -> io::Result<()> {
    let request = PullImageRequest { image: Some(Text { text: image.to_owned() }) };
    call(endpoint, "ImageService/PullImage", request, PULL_TIME_LIMIT)
}

/// The error is `Unsupported` if nothing at the socket has the method.
fn call<Question, Answer>(
    endpoint: &str,
    method: &str,
    question: Question,
    limit: Duration,
) -> io::Result<Answer>
where
    Question: Message + Clone + 'static,
    Answer: Message + Default + 'static,
{
    let address = format!("unix://{}", endpoint.strip_prefix("unix://").unwrap_or(endpoint));
    let endpoint = Endpoint::from_shared(address).map_err(io::Error::other)?;
    let exchange = async {
        // A socket that is not there then fails the call, whose status gives the reason.
        let mut client = Grpc::new(endpoint.connect_lazy()).max_decoding_message_size(LARGEST_ANSWER);
        for version in API_VERSIONS {
            let path = format!("/runtime.{version}.{method}").parse().map_err(io::Error::other)?;
            client.ready().await.map_err(io::Error::other)?;
            match client.unary(Request::new(question.clone()), path, ProstCodec::default()).await {
                Ok(answer) => return Ok(answer.into_inner()),
                Err(status) if status.code() == Code::Unimplemented => {}
                Err(status) => return Err(io::Error::other(status.message())),
            }
        }
        Err(io::Error::new(ErrorKind::Unsupported, "it does not serve the CRI"))
    };
    let too_slow =
        |_| io::Error::new(ErrorKind::TimedOut, format!("no answer in {} seconds", limit.as_secs()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { tokio::time::timeout(limit, exchange).await.map_err(too_slow)? })
}
