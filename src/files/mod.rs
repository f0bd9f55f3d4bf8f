//! Asking about a node's files, and where they are. Nothing here does I/O.

mod access;
mod mode;
pub mod paths;
mod seen;
mod snapshot;

pub use access::{FileKind, Files, Metadata};
pub use mode::Mode;
pub use seen::{FileError, Seen};
pub use snapshot::{PlannedFiles, Snapshot};
