//! One file for each command. Each calls the stages in order, and decides nothing else.

mod apply;
mod check;
mod check_any_node;
mod converge;
mod facts;
mod fleet;
mod leave;
mod missing_request;
mod outcome;
mod render;
mod response;
mod rollback;
mod status;
mod sync_node;
mod verdict;

pub use apply::apply;
pub use check::{Check, check};
pub use check_any_node::check_any_node;
pub use converge::{Converge, converge};
pub use facts::facts;
pub use fleet::{Fleet, FleetResponse};
pub use leave::{Leave, leave};
pub use missing_request::refuse_missing_request;
pub use outcome::{Outcome, Run};
pub use render::{CallerUses, Render, render};
pub use response::Response;
pub use rollback::rollback;
pub use status::{NodeStatus, status};
pub use sync_node::{SyncNode, sync_node};

use std::path::Path;

use crate::files::FileError;
use crate::system::{Connection, System};

/// What the commands that change a node share.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub root: Option<&'a Path>,
    pub dry_run: bool,
    pub diff: bool,
    /// Takes the place of this machine, in a simulation.
    pub stand_in: Option<&'a System>,
}

impl Options<'_> {
    fn open(&self) -> Result<System, FileError> {
        self.stand_in.cloned().map_or_else(|| System::open(self.root), Ok)
    }

    /// Like `open`, but a missing `--root` is made by the first write.
    fn open_or_missing(&self) -> Result<System, FileError> {
        self.stand_in.cloned().map_or_else(|| System::open_or_missing(self.root), Ok)
    }

    /// It is the caller's own file, so it is not looked for under `--root`.
    fn read_kubeconfig(&self, path: Option<&Path>) -> Result<Option<Connection>, FileError> {
        let Some(path) = path else { return Ok(None) };
        let whole = std::path::absolute(path).map_err(FileError::to("read", &path.to_string_lossy()))?;
        let system = Options { root: None, ..*self }.open()?;
        Connection::read(&*system.disk, &whole.to_string_lossy()).map(Some)
    }
}
