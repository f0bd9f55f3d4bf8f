//! One file for each command. Each calls the stages in order, and decides nothing else.

mod apply;
mod check;
mod check_any_node;
mod converge;
mod draining;
mod facts;
mod fleet;
mod leave;
mod outcome;
mod render;
mod response;
mod rollback;
mod status;
mod sync_node;
#[cfg(test)]
mod tests;

pub use apply::apply;
pub use check::{Check, check};
pub use check_any_node::check_any_node;
pub use converge::{Converge, converge};
pub use facts::facts;
pub use fleet::{Fleet, FleetResponse};
pub use leave::{Leave, leave};
pub use outcome::Outcome;
pub use render::render;
pub use response::Response;
pub use rollback::rollback;
pub use status::{NodeStatus, status};
pub use sync_node::{SyncNode, sync_node};

use std::path::Path;

use crate::cluster::Connection;
use crate::node::FileError;
use crate::system::Root;

/// What the commands that change a node share.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub root: Option<&'a Path>,
    pub dry_run: bool,
    pub diff: bool,
}

/// The caller's own file, so it is not looked for under `--root`.
fn read_kubeconfig(path: Option<&Path>) -> Result<Option<Connection>, FileError> {
    let read = |path: &Path| {
        let whole = std::path::absolute(path).map_err(FileError::to("read", &path.to_string_lossy()))?;
        Connection::read(&Root::new(None)?, &whole.to_string_lossy())
    };
    path.map(read).transpose()
}
