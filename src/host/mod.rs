//! The only reader of the node.

pub mod facts;
mod joined;
mod kubelet;
mod process;
mod root;

pub mod systemd;
pub mod versions;

pub use crate::runtime::{RuntimeConfig, installed_runtimes, kubelet_endpoint, read_runtime, runtime_edits};
pub use facts::gather;
pub use joined::{CA_CERTIFICATE, KUBECONFIG, certified_name, is_joined};
pub use kubelet::{CONFIG_FILE, FLAGS_FILE, FLAGS_VARIABLE, KubeletFiles, manager_policy};
pub use process::Moment;
pub use root::{IoFailure, Root, unless_missing};
