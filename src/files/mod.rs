//! Asking about a node's files, and where they are. Nothing here does I/O.

mod access;
mod mode;
pub mod paths;
mod planned;
mod seen;

pub use access::{FileKind, Files, Metadata};
pub use mode::Mode;
pub use planned::PlannedFiles;
pub use seen::{FileError, Seen};
