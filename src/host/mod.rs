//! The only reader of the node.

mod facts;
mod joined;
mod kubelet;
mod process;
mod root;
mod runtime;
mod systemd;
mod versions;

pub use facts::gather;
pub use joined::{CA_CERTIFICATE, KUBECONFIG, certified_name, is_joined};
pub use kubelet::{CONFIG_FILE, FLAGS_FILE, FLAGS_VARIABLE, KubeletFiles, manager_policy};
pub use process::Moment;
pub use root::{IoFailure, Root, unless_missing};
pub use runtime::{RuntimeConfig, installed_runtimes, kubelet_endpoint, read_runtime, runtime_edits};
