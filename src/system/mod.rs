//! The machine itself: its files, programs and processes. Only `observe` and `execute` use it.

mod host;
mod https;
mod lock;
mod machine;
mod processes;
mod programs;
mod proxy;
mod root;

use std::path::Path;

pub use host::{Child, Host};
pub use lock::Lock;
pub use root::{Root, unless_missing};

use crate::node::FileError;

pub struct System {
    pub root: Root,
    /// `None` under `--root`, where no program is run and no process is asked.
    pub host: Option<Box<dyn Host>>,
}

impl System {
    /// The folder that stands in for a node, or with `None` this machine.
    pub fn open(folder: Option<&Path>) -> Result<Self, FileError> {
        Root::new(folder).map(Self::at)
    }

    /// Like `open`, but the folder itself may be missing, and is then made by the first write.
    pub fn open_or_missing(folder: Option<&Path>) -> Result<Self, FileError> {
        Root::new_or_missing(folder).map(Self::at)
    }

    fn at(root: Root) -> Self {
        Self { host: root.is_live().then(|| Box::new(machine::Machine) as _), root }
    }
}
