//! What tests/simulation needs to run kubejoin on a model of a machine. It is no stable interface.
//!
//! It holds no rule of kubejoin's, so the model cannot use one.

pub use crate::files::{FileError, FileKind, Files, Metadata, Mode, Seen};
pub use crate::node::Moment;
pub use crate::system::{
    Answer, ApiError, Authority, Call, Child, Connection, Disk, DiskUsage, Host, Identity, Lock, MountUser,
    Output, Prepared, RuntimeAnswer, Sandbox, System, Usage,
};
pub use crate::types::{CgroupDriver, RuntimeVersion};

/// Runs one task of the Ansible module, and gives its exit status and its answer.
pub fn run_module(system: &System, arguments: &serde_json::Value) -> Option<(u8, serde_json::Value)> {
    let answer = crate::front::ansible::answer(arguments.to_string().as_bytes(), Some(system))?;
    Some((answer.response.exit_status(), serde_json::to_value(&answer).ok()?))
}
