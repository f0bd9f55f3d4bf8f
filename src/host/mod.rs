//! The only reader of the node.

mod facts;
mod joined;
mod root;
mod runtime;
mod systemd;
mod versions;

pub use facts::gather;
pub use joined::is_joined;
pub use root::{IoFailure, Root, unless_missing};
pub use runtime::{RuntimeConfig, RuntimeEdit, installed_runtimes, read_runtime, runtime_edits};
